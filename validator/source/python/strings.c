/* The ways in which Python puts a CUDA source together. */
#include "validator/source/python/follower.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_STRING = 2 << 20,
    LONGEST_FIELD = 200
};

/* Where the fields of a format come from: a scope for an f-string, and arguments for str.format. */
typedef struct {
    Scope *scope;
    const Arguments *arguments;
    size_t next_position;
} Fields;

/* As Python's repr: the shortest digits that give the number back. */
static Value string_of_real(Follower *follower, double real) {
    char digits[40];
    if (real == floor(real) && fabs(real) < 1e16) {
        snprintf(digits, sizeof digits, "%.1f", real);
    } else {
        for (int precision = 1; precision <= 17; precision++) {
            snprintf(digits, sizeof digits, "%.*g", precision, real);
            if (strtod(digits, NULL) == real)
                break;
        }
    }
    return string_value(follower, text_of(digits));
}

Value string_of_value(Follower *follower, Value value) {
    if (value.type == VALUE_INTEGER)
        return string_value(follower, text_of(value_as_code(follower, value)));
    if (value.type == VALUE_REAL)
        return string_of_real(follower, value.real);
    return value.type == VALUE_STRING ? value : (Value){0};
}

static bool append_value(Follower *follower, Buffer *string, Value value) {
    value = string_of_value(follower, value);
    if (value.type != VALUE_STRING || string->size > LONGEST_STRING)
        return false;
    buffer_append(string, value.text);
    return true;
}

static void append_unescaped(Buffer *string, Text text) {
    static const char letters[] = "ntr\\'\"";
    static const char meanings[] = "\n\t\r\\'\"";
    for (size_t i = 0; i < text.size; i++) {
        int next = text.data[i] == '\\' && i + 1 < text.size ? text.data[i + 1] : 0;
        const char *letter = next ? strchr(letters, next) : NULL;
        if (next != '\n')
            buffer_append_char(string, *(letter ? &meanings[letter - letters] : &text.data[i]));
        i += letter || next == '\n';
    }
}

static Value value_of_field(Follower *follower, Fields *fields, Text field) {
    if (fields->scope) {
        const Node *expression = python_parse_expression(follower->arena, field);
        return expression ? follow_expression(follower, fields->scope, expression) : (Value){0};
    }
    const char *name = arena_string(follower->arena, field);
    size_t position = field.size == 0                 ? fields->next_position++
                      : isdigit((unsigned char)*name) ? strtoul(name, NULL, 10)
                                                      : SIZE_MAX;
    const Value *value = arguments_find(fields->arguments, position, name);
    return value ? *value : (Value){0};
}

static bool append_formatted(Follower *follower, Buffer *string, Text format, Fields *fields) {
    for (size_t i = 0; i < format.size; i++) {
        char byte = format.data[i];
        bool is_doubled = (byte == '{' || byte == '}') && i + 1 < format.size && format.data[i + 1] == byte;
        if (byte != '{' || is_doubled) {
            buffer_append_char(string, byte);
            i += is_doubled;
            continue;
        }
        size_t end = text_find(format, i, "}");
        Text field = text_slice(format, i + 1, end);
        follower->steps++;
        if (field.size > LONGEST_FIELD ||
            !append_value(follower, string, value_of_field(follower, fields, field)))
            return false;
        i = end;
    }
    return true;
}

static bool append_literal(Follower *follower, Scope *scope, Buffer *string, Text literal) {
    size_t open = strcspn(literal.data, "\"'");
    bool is_raw = memchr(literal.data, 'r', open) || memchr(literal.data, 'R', open);
    bool is_format = memchr(literal.data, 'f', open) || memchr(literal.data, 'F', open);
    size_t quotes = literal.size >= open + 6 && literal.data[open + 1] == literal.data[open] ? 3 : 1;
    Text body = text_slice(literal, open + quotes, literal.size - quotes);
    follower->steps += body.size / 256;
    SCOPED_BUFFER(decoded);
    if (is_raw)
        buffer_append(is_format ? &decoded : string, body);
    else
        append_unescaped(is_format ? &decoded : string, body);
    Text format = arena_text(follower->arena, buffer_text(&decoded));
    return append_formatted(follower, string, format, &(Fields){.scope = scope});
}

Value evaluate_string(Follower *follower, Scope *scope, const Node *literal) {
    SCOPED_BUFFER(string);
    bool is_known = append_literal(follower, scope, &string, literal->text);
    for (const Node *next = literal->first; next && is_known; next = next->next, follower->steps++)
        is_known = append_literal(follower, scope, &string, next->text);
    return is_known ? string_value(follower, buffer_text(&string)) : (Value){0};
}

/* Knows %d, %s and %%. */
Value format_with_percent(Follower *follower, Text format, Value values) {
    SCOPED_BUFFER(string);
    const Value *next = values.type == VALUE_SEQUENCE ? values.items : &values;
    size_t left = values.type == VALUE_SEQUENCE ? values.count : 1;
    follower->steps += format.size / 256;
    for (size_t i = 0; i < format.size; i++) {
        Text conversion = text_slice(format, i, i + 2);
        i += conversion.data[0] == '%';
        if (conversion.data[0] != '%' || text_is(conversion, "%%"))
            buffer_append_char(&string, conversion.data[0]);
        else if (!word_is_any(conversion, "%d %s") || left-- == 0 ||
                 !append_value(follower, &string, *next++))
            return (Value){0};
    }
    return string_value(follower, buffer_text(&string));
}

static bool append_replaced(Follower *follower, Buffer *string, Text text, const Arguments *arguments) {
    if (arguments->count != 2 || arguments->items[0].type != VALUE_STRING ||
        strlen(arguments->items[0].text.data) == 0)
        return false;
    const char *old = arguments->items[0].text.data;
    for (size_t at = 0; at < text.size;) {
        size_t found = text_find(text, at, old);
        buffer_append(string, text_slice(text, at, found));
        if (found < text.size && !append_value(follower, string, arguments->items[1]))
            return false;
        at = found + strlen(old);
    }
    return true;
}

static bool append_joined(Follower *follower, Buffer *string, Text separator, const Arguments *arguments) {
    if (arguments->count != 1 || arguments->items[0].type != VALUE_SEQUENCE)
        return false;
    for (size_t i = 0; i < arguments->items[0].count; i++, follower->steps++) {
        buffer_append(string, i > 0 ? separator : text_of(""));
        if (!append_value(follower, string, arguments->items[0].items[i]))
            return false;
    }
    return true;
}

Value call_string_method(Follower *follower, Text string, Text method, const Arguments *arguments) {
    SCOPED_BUFFER(result);
    bool is_known = false;
    follower->steps += string.size / 256;
    if (word_is_any(method, "strip lstrip rstrip") && arguments->count == 0)
        return string_value(follower, text_trim(string));
    if (text_is(method, "format"))
        is_known = append_formatted(follower, &result, string, &(Fields){.arguments = arguments});
    else if (text_is(method, "replace"))
        is_known = append_replaced(follower, &result, string, arguments);
    else if (text_is(method, "join"))
        is_known = append_joined(follower, &result, string, arguments);
    return is_known ? string_value(follower, buffer_text(&result)) : (Value){0};
}
