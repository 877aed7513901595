/* Text that Jansson refuses is rewritten and parsed again. Each byte that is not UTF-8 crosses the parser as
 * a private-use character, U+10FF00 plus the byte, and is turned back afterwards. */
#include "server/records/lenient_json.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

enum {
    ESCAPE_SIZE = 6, /* \uXXXX */
    STAND_IN_SIZE = 4,
    MOST_DEPTH = 128
};

static void append_stand_in(Buffer *out, unsigned byte) {
    buffer_append_string(out, "\xF4\x8F");
    buffer_append_char(out, (char)(0xBC | byte >> 6));
    buffer_append_char(out, (char)(0x80 | (byte & 0x3F)));
}

static bool is_stand_in(Text text) {
    return text.size >= STAND_IN_SIZE && text_starts_with(text, "\xF4\x8F") &&
           (unsigned char)text.data[2] >= 0xBE;
}

/* The UTF-16 code unit of the \u escape that starts the text, or 0. */
static unsigned escaped_unit(Text text) {
    if (text.size < ESCAPE_SIZE || !text_starts_with(text, "\\u"))
        return 0;
    char digits[5] = {0};
    memcpy(digits, text.data + 2, 4);
    return (unsigned)strtoul(digits, NULL, 16);
}

/* Each of the rewrite functions handles what starts `rest`, and gives the number of bytes that it took. */
static size_t rewrite_escape(Buffer *out, Text rest) {
    unsigned unit = escaped_unit(rest);
    unsigned next = escaped_unit(text_slice(rest, ESCAPE_SIZE, rest.size));
    bool is_pair = (unit & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00;
    if (is_pair || (unit & 0xF800) != 0xD800) {
        Text escape = text_slice(rest, 0, is_pair ? 2 * ESCAPE_SIZE : 2);
        buffer_append(out, escape);
        return escape.size;
    }
    append_stand_in(out, 0xE0 | unit >> 12);
    append_stand_in(out, 0x80 | (unit >> 6 & 0x3F));
    append_stand_in(out, 0x80 | (unit & 0x3F));
    return ESCAPE_SIZE;
}

static size_t rewrite_character(Buffer *out, Text rest) {
    unsigned byte = (unsigned char)rest.data[0];
    size_t size = text_character_size(rest);
    if (size == 0)
        append_stand_in(out, byte);
    else if (byte < ' ' && byte != '\n')
        buffer_format(out, "\\u%04x", byte);
    else
        buffer_append(out, text_slice(rest, 0, size));
    return size ? size : 1;
}

static size_t rewrite_string(Buffer *out, Text rest) {
    buffer_append_char(out, '"');
    size_t at = 1;
    while (at < rest.size && rest.data[at] != '"') {
        Text tail = text_slice(rest, at, rest.size);
        at += tail.data[0] == '\\' ? rewrite_escape(out, tail) : rewrite_character(out, tail);
    }
    buffer_append(out, text_slice(rest, at, at + 1));
    return at + 1;
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '-' || byte == '+' || byte == '.';
}

static size_t rewrite_word(Buffer *out, Text rest) {
    size_t size = 1;
    while (size < rest.size && is_word_byte(rest.data[size]))
        size++;
    size_t start = out->size;
    buffer_append(out, text_slice(rest, 0, size));
    const char *word = out->data + start;
    char *end;
    errno = 0;
    (void)strtoll(word, &end, 10);
    bool is_huge_integer = errno == ERANGE && *end == '\0';
    bool is_not_finite = !isfinite(strtod(word, &end)) && *end == '\0';
    if (is_huge_integer || is_not_finite)
        buffer_truncate(out, start);
    if (is_huge_integer)
        buffer_format(out, "\"%.*s\"", (int)size, rest.data);
    else if (is_not_finite)
        buffer_append_string(out, "null");
    return size;
}

static void rewrite(Buffer *out, Text text) {
    for (size_t at = 0; at < text.size;) {
        Text rest = text_slice(text, at, text.size);
        if (rest.data[0] == '"')
            at += rewrite_string(out, rest);
        else if (is_word_byte(rest.data[0]))
            at += rewrite_word(out, rest);
        else
            buffer_append_char(out, text.data[at++]);
    }
}

static void for_each_string(json_t *value, void (*change)(json_t *string)) {
    const char *key;
    size_t index;
    json_t *member;
    if (json_is_string(value))
        change(value);
    json_object_foreach(value, key, member) for_each_string(member, change);
    json_array_foreach(value, index, member) for_each_string(member, change);
}

static bool is_deeper_than(json_t *value, int depth) {
    const char *key;
    size_t index;
    json_t *member;
    if (depth < 0)
        return true;
    json_object_foreach(value, key, member) {
        if (is_deeper_than(member, depth - 1))
            return true;
    }
    json_array_foreach(value, index, member) {
        if (is_deeper_than(member, depth - 1))
            return true;
    }
    return false;
}

static void restore_bytes(json_t *string) {
    Text text = {json_string_value(string), json_string_length(string)};
    SCOPED_BUFFER(bytes);
    for (size_t at = 0; at < text.size;) {
        if (is_stand_in(text_slice(text, at, text.size))) {
            buffer_append_char(&bytes, (char)((text.data[at + 2] & 3) << 6 | (text.data[at + 3] & 0x3F)));
            at += STAND_IN_SIZE;
        } else
            buffer_append_char(&bytes, text.data[at++]);
    }
    json_string_setn_nocheck(string, buffer_text(&bytes).data, bytes.size);
}

json_t *lenient_json_parse(Text text, bool *is_strict, Error *error) {
    json_t *value = json_parse(text, error);
    if (is_strict)
        *is_strict = value != NULL;
    if (value == NULL) {
        SCOPED_BUFFER(rewritten);
        rewrite(&rewritten, text);
        value = json_parse(buffer_text(&rewritten), error);
        for_each_string(value, restore_bytes);
    }
    if (!is_deeper_than(value, MOST_DEPTH))
        return value;
    json_decref(value);
    error_format(error, "JSON nested deeper than the limit of %d", MOST_DEPTH);
    return NULL;
}

json_t *lenient_json_string(Text text) {
    return json_stringn_nocheck(text.data ? text.data : "", text.size);
}

static void clean_string(json_t *string) {
    json_auto_t *clean = json_from_text((Text){json_string_value(string), json_string_length(string)});
    if (json_string_length(clean) != json_string_length(string))
        json_string_setn_nocheck(string, json_string_value(clean), json_string_length(clean));
}

void lenient_json_clean(json_t *value) {
    for_each_string(value, clean_string);
}
