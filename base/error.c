#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats into a copy, since the arguments may include the error's own message. */
__attribute__((format(printf, 3, 0))) static void compose(Error *error, const char *cause, const char *format,
                                                          va_list arguments) {
    Error composed;
    vsnprintf(composed.message, sizeof composed.message, format, arguments);
    size_t length = strlen(composed.message);
    if (cause[0] && snprintf(composed.message + length, sizeof composed.message - length, ": %s", cause) < 0)
        composed.message[length] = '\0';
    *error = composed;
}

void error_format(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, "", format, arguments);
    va_end(arguments);
}

void error_format_errno(Error *error, const char *format, ...) {
    char storage[128];
    const char *cause = strerror_r(errno, storage, sizeof storage);
    va_list arguments;
    va_start(arguments, format);
    compose(error, cause, format, arguments);
    va_end(arguments);
}

void error_format_context(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->message, format, arguments);
    va_end(arguments);
}
