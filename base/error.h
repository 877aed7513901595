/* How kassay reports errors.
 *
 * A function that can fail takes an Error last and returns false or NULL, with a message that names the
 * cause. An Error is about the service or a caller's input. What is wrong with a candidate is no Error: it is
 * a finding (validator/verdict/findings.h). */
#pragma once

#include <stdbool.h>

typedef struct {
    char message[512];
} Error;

void error_format(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void error_format_errno(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void error_format_context(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool error_failure(void) {
    return false;
}

/* Each is false, so that `return error_set(...)` reports a failure. They are macros to let the static
 * analyser see that. */
#define error_set(...) (error_format(__VA_ARGS__), error_failure())
/* The message, then ": " and the text for errno. */
#define error_set_errno(...) (error_format_errno(__VA_ARGS__), error_failure())
/* Puts "context: " before the message that the error already has. */
#define error_prefix(...) (error_format_context(__VA_ARGS__), error_failure())
