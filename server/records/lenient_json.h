/* JSON as Python and others really write it, made fit for Jansson. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

/* NaN, the infinities and reals out of range become null, and integers past 64 bits become strings. Strings
 * keep their bytes even when those are not UTF-8; a lone surrogate is kept as Python's "surrogatepass"
 * encodes it. So the value may be hashed, but must go through lenient_json_clean before it is written.
 * `is_strict` tells whether the text needed none of this, and may be NULL. */
json_t *lenient_json_parse(Text text, bool *is_strict, Error *error);

/* A string of any bytes, with the same caveat. */
json_t *lenient_json_string(Text text);

/* Replaces each ill-formed byte in the value's strings with U+FFFD, in place. */
void lenient_json_clean(json_t *value);
