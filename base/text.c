#include "base/text.h"

#include <ctype.h>
#include <string.h>

Text text_of(const char *string) {
    return string ? (Text){string, strlen(string)} : (Text){"", 0};
}

Text text_slice(Text text, size_t start, size_t end) {
    if (end > text.size)
        end = text.size;
    if (start > end)
        start = end;
    return text.data ? (Text){text.data + start, end - start} : (Text){"", 0};
}

Text text_trim(Text text) {
    size_t start = 0;
    size_t end = text.size;
    while (start < end && isspace((unsigned char)text.data[start]))
        start++;
    while (end > start && isspace((unsigned char)text.data[end - 1]))
        end--;
    return text_slice(text, start, end);
}

Text text_without_mark(Text text) {
    return text_starts_with(text, "\xEF\xBB\xBF") ? text_slice(text, 3, text.size) : text;
}

bool text_equals(Text left, Text right) {
    return left.size == right.size && (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

bool text_is(Text text, const char *string) {
    return text_equals(text, text_of(string));
}

bool text_starts_with(Text text, const char *prefix) {
    return text_is(text_slice(text, 0, strlen(prefix)), prefix);
}

bool text_ends_with(Text text, const char *suffix) {
    size_t size = strlen(suffix);
    return size <= text.size && text_is(text_slice(text, text.size - size, text.size), suffix);
}

size_t text_find(Text text, size_t from, const char *needle) {
    if (from >= text.size)
        return text.size;
    const char *found = memmem(text.data + from, text.size - from, needle, strlen(needle));
    return found ? (size_t)(found - text.data) : text.size;
}

bool text_next_line(Text *rest, Text *line) {
    if (rest->size == 0)
        return false;
    const char *newline = memchr(rest->data, '\n', rest->size);
    size_t end = newline ? (size_t)(newline - rest->data) : rest->size;
    *line = text_slice(*rest, 0, end);
    if (text_ends_with(*line, "\r"))
        line->size--;
    *rest = text_slice(*rest, end + 1, rest->size);
    return true;
}

static bool is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

size_t text_character_size(Text text) {
    static const unsigned smallest_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.size == 0)
        return 0;
    unsigned lead = (unsigned char)text.data[0];
    if (lead < 0x80)
        return 1;
    size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC0 || lead > 0xF4 || size > text.size)
        return 0;
    unsigned code = lead & (0xFFU >> (size + 1));
    for (size_t i = 1; i < size; i++) {
        if (!is_continuation(text.data[i]))
            return 0;
        code = code << 6 | (text.data[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < smallest_of_size[size] || code > 0x10FFFF || is_surrogate ? 0 : size;
}

Text text_cut(Text text, size_t limit) {
    if (text.size <= limit)
        return text;
    while (limit > 0 && is_continuation(text.data[limit]))
        limit--;
    return text_slice(text, 0, limit);
}
