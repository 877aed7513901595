/* printf's formatting for host code. The format is untrusted, so each conversion is rebuilt from checked
 * parts. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    LONGEST_STRING = 1024,
    WIDEST_FIELD = 256,
    NO_PRECISION = -1,
};

typedef struct {
    Launcher *launcher;
    const char *next;
    uint64_t arguments, offset;
} Formatter;

typedef struct {
    char flags[8];
    int width, precision;
    bool is_long;
    char letter;
} Conversion;

static uint64_t take_argument(Formatter *formatter, size_t size) {
    uint64_t value = 0;
    formatter->offset = (formatter->offset + size - 1) / size * size;
    formatter->launcher->host->read(formatter->launcher, formatter->arguments + formatter->offset, &value,
                                    size);
    formatter->offset += size;
    return value;
}

static int take_number(Formatter *formatter) {
    long number = 0;
    if (*formatter->next == '*') {
        formatter->next++;
        number = (int)take_argument(formatter, sizeof(int));
    } else if (isdigit((unsigned char)*formatter->next)) {
        number = strtol(formatter->next, (char **)&formatter->next, 10);
    }
    return number > WIDEST_FIELD || number < -WIDEST_FIELD ? WIDEST_FIELD : (int)number;
}

/* conversion: flags width ("." precision)? length letter */
static Conversion take_conversion(Formatter *formatter) {
    Conversion conversion = {.precision = NO_PRECISION};
    size_t flag_count = strspn(formatter->next, "-+ #0");
    snprintf(conversion.flags, sizeof conversion.flags, "%.*s", (int)flag_count, formatter->next);
    formatter->next += flag_count;
    conversion.width = take_number(formatter);
    if (*formatter->next == '.') {
        formatter->next++;
        conversion.precision = take_number(formatter);
    }
    for (; *formatter->next && strchr("hlzjtL", *formatter->next); formatter->next++)
        conversion.is_long |= *formatter->next != 'h';
    conversion.letter = *formatter->next;
    formatter->next += conversion.letter != '\0';
    return conversion;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void convert(Formatter *formatter, const Conversion *conversion, Buffer *text) {
    char letter = conversion->letter, format[24], string[LONGEST_STRING];
    int width = conversion->width, precision = conversion->precision;
    if (letter == '\0')
        return;
    bool is_integer = strchr("diuoxX", letter);
    snprintf(format, sizeof format, "%%%s*.*%s%c", conversion->flags, is_integer ? "ll" : "", letter);
    if (is_integer) {
        uint64_t value = take_argument(formatter, conversion->is_long ? sizeof(uint64_t) : sizeof(int));
        bool extends_sign = !conversion->is_long && strchr("di", letter);
        buffer_format(text, format, width, precision,
                      extends_sign ? (long long)(int)value : (long long)value);
    } else if (strchr("fFeEgGaA", letter)) {
        uint64_t bits = take_argument(formatter, sizeof(double));
        double value;
        memcpy(&value, &bits, sizeof value);
        buffer_format(text, format, width, precision, value);
    } else if (letter == 's') {
        host_string(formatter->launcher, take_argument(formatter, sizeof(uint64_t)), string, sizeof string);
        buffer_format(text, format, width, precision, string);
    } else if (letter == 'p') {
        buffer_format(text, "%#llx", (unsigned long long)take_argument(formatter, sizeof(uint64_t)));
    } else {
        buffer_append_char(text, letter == 'c' ? (char)take_argument(formatter, sizeof(int)) : letter);
    }
}
#pragma GCC diagnostic pop

void format_for_host(Launcher *launcher, uint64_t format, uint64_t arguments, Buffer *text) {
    char string[LONGEST_STRING];
    Formatter formatter = {launcher, host_string(launcher, format, string, sizeof string), arguments, 0};
    while (*formatter.next) {
        char character = *formatter.next++;
        if (character == '%') {
            Conversion conversion = take_conversion(&formatter);
            convert(&formatter, &conversion, text);
        } else {
            buffer_append_char(text, character);
        }
    }
}
