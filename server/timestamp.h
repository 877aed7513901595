/* Times of day, as milliseconds since 1970 and as RFC 3339 text. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[48];
} Timestamp;

int64_t timestamp_now_ms(void);

/* "2026-01-31T14:05:09.250Z" */
Timestamp timestamp_of(int64_t ms);

/* A date, with or without a time and an offset. Without an offset it is in UTC. */
bool timestamp_parse(const char *text, int64_t *ms);
