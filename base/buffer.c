#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

char *buffer_extend(Buffer *buffer, size_t size) {
    if (size > SIZE_MAX / 4 - buffer->size)
        abort();
    size_t needed = buffer->size + size + 1;
    if (buffer->data == NULL || needed > buffer->capacity) {
        size_t doubled = buffer->capacity ? 2 * buffer->capacity : 128;
        buffer->capacity = needed > doubled ? needed : doubled;
        buffer->data = memory_resize(buffer->data, buffer->capacity, 1);
    }
    char *added = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return added;
}

void buffer_append(Buffer *buffer, Text text) {
    if (text.size > 0)
        memcpy(buffer_extend(buffer, text.size), text.data, text.size);
}

void buffer_append_string(Buffer *buffer, const char *string) {
    buffer_append(buffer, text_of(string));
}

void buffer_append_char(Buffer *buffer, char character) {
    *buffer_extend(buffer, 1) = character;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0)
        return;
    va_start(arguments, format);
    vsnprintf(buffer_extend(buffer, (size_t)length), (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void buffer_truncate(Buffer *buffer, size_t size) {
    if (size < buffer->size) {
        buffer->size = size;
        buffer->data[size] = '\0';
    }
}

Text buffer_text(const Buffer *buffer) {
    return (Text){buffer->data ? buffer->data : "", buffer->size};
}

void buffer_free(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}
