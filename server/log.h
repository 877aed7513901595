/* The service's log: one JSON object a line, on standard error. */
#pragma once

#include <jansson.h>

typedef enum {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
} LogLevel;

/* By name. Until then it is "warning". Call it before any thread starts. */
void log_set_level(const char *name);

/* Takes `members`, which may be NULL. */
void log_event(LogLevel level, const char *event, json_t *members);

/* An event whose only member is `message`. */
void log_message(LogLevel level, const char *event, const char *message);
