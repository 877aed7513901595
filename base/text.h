/* A view of bytes that something else owns. It may hold NULs and need not end in one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *data;
    size_t size;
} Text;

/* The arguments of a "%.*s". */
#define TEXT_ARGS(text) (int)(text).size, (text).data

/* NULL gives the empty text. */
Text text_of(const char *string);

/* Bytes [start, end), with both clamped to the text. */
Text text_slice(Text text, size_t start, size_t end);

Text text_trim(Text text);

/* Without the byte-order mark that editors on Windows put before UTF-8. */
Text text_without_mark(Text text);

bool text_equals(Text left, Text right);
bool text_is(Text text, const char *string);
bool text_starts_with(Text text, const char *prefix);
bool text_ends_with(Text text, const char *suffix);

/* The offset of the first `needle` at or after `from`, or text.size when there is none. */
size_t text_find(Text text, size_t from, const char *needle);

/* Moves the first line of `rest`, without its "\n" or "\r\n", to `line`. False when nothing is left. */
bool text_next_line(Text *rest, Text *line);

/* The length of the well-formed UTF-8 character that starts the text, or 0. */
size_t text_character_size(Text text);

/* The longest prefix of at most `limit` bytes that does not split a character. */
Text text_cut(Text text, size_t limit);
