#include "server/timestamp.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

int64_t timestamp_now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

Timestamp timestamp_of(int64_t ms) {
    struct tm parts;
    gmtime_r(&(time_t){ms / 1000}, &parts);
    Timestamp timestamp;
    size_t size = strftime(timestamp.text, sizeof timestamp.text, "%FT%T", &parts);
    snprintf(timestamp.text + size, sizeof timestamp.text - size, ".%03dZ", (int)(ms % 1000));
    return timestamp;
}

/* An offset's "+" arrives as a space when a URL leaves it unescaped. */
static bool parse_offset(const char *text, long *seconds) {
    if (*text == '\0')
        return true;
    char offset[16];
    snprintf(offset, sizeof offset, "%c%s", *text == ' ' ? '+' : toupper((unsigned char)*text), text + 1);
    struct tm parts = {0};
    const char *rest = strptime(offset, "%z", &parts);
    *seconds = parts.tm_gmtoff;
    return rest && *rest == '\0';
}

bool timestamp_parse(const char *text, int64_t *ms) {
    struct tm parts = {0};
    char *rest = strptime(text, "%Y-%m-%d", &parts);
    if (rest && *rest && strchr("Tt ", *rest))
        rest = strptime(rest + 1, "%H:%M", &parts);
    double seconds = rest && rest[0] == ':' && isdigit((unsigned char)rest[1]) ? strtod(rest + 1, &rest) : 0;
    long offset = 0;
    if (rest == NULL || seconds >= 61 || !parse_offset(rest, &offset))
        return false;
    *ms = (timegm(&parts) - offset) * 1000 + llround(seconds * 1000);
    return true;
}
