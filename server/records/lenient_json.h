/* JSON as Python and others really write it, made fit for Jansson, and within limits that bound its memory.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

enum {
    JSON_MOST_VALUES = 500000,
    JSON_VALUES_PER_CONTAINER =
        5, /* Only one in so many may be an object or an array, which take more memory. */
    JSON_MOST_STRING_BYTES = 32 << 20, /* With its escapes. */
    JSON_MOST_DEPTH = 128
};

/* NaN, the infinities and reals out of range become null, integers past 64 bits strings, and a lone surrogate
 * U+FFFD. It also reads the repr() of dicts and lists, which pandas puts in cells. `is_strict` tells whether
 * the text needed none of this, and may be NULL. A text past the limits is refused before any of it is
 * parsed. */
json_t *lenient_json_parse(Text text, bool *is_strict, Error *error);

/* The same, with another limit on values. */
json_t *lenient_json_parse_large(Text text, size_t most_values, Error *error);

/* The values in a parsed one, with each object and array counted JSON_VALUES_PER_CONTAINER times. It bounds
 * the memory of what is put together from many texts. */
size_t lenient_json_weight(json_t *value);

/* A string, or NULL with a message if the text is not UTF-8. */
json_t *lenient_json_text(Text text, Error *error);
