/* Bytes that grow, always followed by a NUL. A zeroed Buffer is empty and ready for use. */
#pragma once

#include "base/text.h"

typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

/* Declares a buffer that is freed when its scope ends. */
#define SCOPED_BUFFER(name) Buffer name __attribute__((cleanup(buffer_free))) = {0}

/* Adds `size` bytes for the caller to fill, and gives their address. */
char *buffer_extend(Buffer *buffer, size_t size);

void buffer_append(Buffer *buffer, Text text);
void buffer_append_string(Buffer *buffer, const char *string);
void buffer_append_char(Buffer *buffer, char character);
void buffer_format(Buffer *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Keeps the first `size` bytes. */
void buffer_truncate(Buffer *buffer, size_t size);

/* Valid until the buffer changes. Its data is never NULL. */
Text buffer_text(const Buffer *buffer);

void buffer_free(Buffer *buffer);
