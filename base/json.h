/* Jansson, with its sharp edges covered: strings are always made valid, a number is a number whether or not
 * it has a point, and a missing or mistyped member gives the fallback. Every getter accepts NULL. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

/* A string in which each ill-formed byte has become U+FFFD. */
json_t *json_from_text(Text text);

/* The same, and null for NULL. */
json_t *json_from_string(const char *string);

/* A real, or null for NaN and the infinities. */
json_t *json_from_double(double value);

/* The same, with at most this many digits after the point. */
json_t *json_rounded(double value, int digits);

const char *json_get_string(const json_t *object, const char *key, const char *fallback);
Text json_get_text(const json_t *object, const char *key);
int64_t json_get_integer(const json_t *object, const char *key, int64_t fallback);
double json_get_double(const json_t *object, const char *key, double fallback);
bool json_get_bool(const json_t *object, const char *key, bool fallback);

/* Parses any JSON value. Strings may hold NULs, and a byte-order mark may come first. */
json_t *json_parse(Text text, Error *error);

/* The message that json_parse gives, for a caller of Jansson's other parsers. */
void json_describe_fault(const json_error_t *fault, Error *error);

/* Appends the value on one line. */
void json_append(Buffer *buffer, const json_t *value);
