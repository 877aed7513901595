/* Splits JSON Lines, indented objects or one array into values without parsing them, so that a broken value
 * costs only itself and an array of any size is read in constant memory. */
#pragma once

#include "server/records/input.h"

/* Set `input`, and it is ready. */
typedef struct {
    Input *input;
    bool has_begun, is_in_array;
} JsonValues;

/* Puts the next value's text in `value`, cut to just over `limit` bytes. False at the end. An array that is
 * never closed makes the input fail. */
bool json_values_next(JsonValues *values, size_t limit, Buffer *value, int64_t *line);
