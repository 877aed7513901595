/* Text that Jansson refuses is rewritten and parsed again. */
#include "server/records/lenient_json.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "base/memory.h"

enum {
    ESCAPE_SIZE = 6,      /* \uXXXX */
    LONG_ESCAPE_SIZE = 10 /* \UXXXXXXXX */
};

/* The offset of the quote that ends the string at `start`, or the text's size. */
static size_t end_of_string(Text text, size_t start) {
    size_t at = start + 1;
    while (at < text.size && text.data[at] != text.data[start])
        at += text.data[at] == '\\' ? 2 : 1;
    return at < text.size ? at : text.size;
}

static bool is_within_limits(Text text, size_t most_values, Error *error) {
    size_t values = 1, containers = 0, most_containers = most_values / JSON_VALUES_PER_CONTAINER;
    int64_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        size_t start = at;
        char byte = text.data[at];
        bool opens = byte == '{' || byte == '[' || byte == '(';
        if (byte == '"' || byte == '\'')
            at = end_of_string(text, at);
        values += opens || byte == ',';
        containers += opens;
        depth += opens - (byte == '}' || byte == ']' || byte == ')');
        if (at - start > JSON_MOST_STRING_BYTES)
            return error_set(error, "a string is larger than the limit of %d bytes", JSON_MOST_STRING_BYTES);
        if (depth > JSON_MOST_DEPTH)
            return error_set(error, "JSON nested deeper than the limit of %d", JSON_MOST_DEPTH);
        if (values > most_values || containers > most_containers)
            return error_set(error,
                             "JSON with more than the limit of %zu values, or of %zu objects and arrays",
                             most_values, most_containers);
    }
    return true;
}

/* The code in the escape of that letter and size which starts the text, or 0. */
static unsigned escaped_code(Text text, char letter, size_t size) {
    if (text.size < size || text.data[0] != '\\' || text.data[1] != letter)
        return 0;
    char digits[LONG_ESCAPE_SIZE] = {0};
    memcpy(digits, text.data + 2, size - 2);
    return (unsigned)strtoul(digits, NULL, 16);
}

/* Each of the rewrite functions handles what starts `rest`, and gives the number of bytes that it took. */
static size_t rewrite_escape(Buffer *out, Text rest) {
    unsigned unit = escaped_code(rest, 'u', ESCAPE_SIZE), wide = escaped_code(rest, 'U', LONG_ESCAPE_SIZE);
    unsigned next = escaped_code(text_slice(rest, ESCAPE_SIZE, rest.size), 'u', ESCAPE_SIZE);
    bool is_pair = (unit & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00;
    if ((unit & 0xF800) == 0xD800 && !is_pair) {
        buffer_append_string(out, "\uFFFD");
        return ESCAPE_SIZE;
    }
    if (wide > 0xFFFF) {
        buffer_format(out, "\\u%04x\\u%04x", 0xD800 + ((wide - 0x10000) >> 10), 0xDC00 + (wide & 0x3FF));
        return LONG_ESCAPE_SIZE;
    }
    Text escape = text_slice(rest, 0, is_pair ? 2 * ESCAPE_SIZE : 2);
    buffer_append(out, text_is(escape, "\\x")   ? text_of("\\u00")
                       : text_is(escape, "\\'") ? text_of("'")
                                                : escape);
    return escape.size;
}

static size_t rewrite_string(Buffer *out, Text rest) {
    size_t end = end_of_string(rest, 0);
    buffer_append_char(out, '"');
    for (size_t at = 1; at < end;) {
        unsigned char byte = (unsigned char)rest.data[at];
        if (byte == '\\')
            at += rewrite_escape(out, text_slice(rest, at, end));
        else if (byte == '"' || (byte < ' ' && byte != '\n'))
            buffer_format(out, "\\u%04x", (unsigned)rest.data[at++]);
        else
            buffer_append_char(out, rest.data[at++]);
    }
    buffer_append_string(out, end < rest.size ? "\"" : "");
    return end + 1;
}

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '-' || byte == '+' || byte == '.';
}

static size_t rewrite_word(Buffer *out, Text rest) {
    size_t size = 1;
    while (size < rest.size && is_word_byte(rest.data[size]))
        size++;
    static const char *const constants[][2] = {{"None", "null"}, {"True", "true"}, {"False", "false"}};
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (text_is(text_slice(rest, 0, size), constants[i][0])) {
            buffer_append_string(out, constants[i][1]);
            return size;
        }
    }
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

/* The text is rewritten a token at a time as Jansson asks for it, so that it is not in memory twice. */
typedef struct {
    Text rest;
    char last; /* The first byte of the last token that was not white space. */
    Buffer token;
    size_t given; /* Of `token`. */
} Rewriting;

/* A tuple becomes an array. NumPy prints no comma between the dicts of an array. */
static size_t rewrite_punctuation(Buffer *out, char byte, char last) {
    if (byte == '{' && last == '}')
        buffer_append_char(out, ',');
    buffer_append_char(out, (char)(byte == '(' ? '[' : byte == ')' ? ']' : byte));
    return 1;
}

static void rewrite_token(Rewriting *rewriting) {
    Text rest = rewriting->rest;
    Buffer *out = &rewriting->token;
    char first = rest.data[0];
    buffer_truncate(out, 0);
    size_t size = first == '"' || first == '\'' ? rewrite_string(out, rest)
                  : is_word_byte(first)         ? rewrite_word(out, rest)
                                                : rewrite_punctuation(out, first, rewriting->last);
    rewriting->rest = text_slice(rest, size, rest.size);
    rewriting->given = 0;
    if (!isspace((unsigned char)first))
        rewriting->last = first;
}

static size_t give_rewritten(void *into, size_t room, void *context) {
    Rewriting *rewriting = context;
    if (rewriting->given == rewriting->token.size && rewriting->rest.size > 0)
        rewrite_token(rewriting);
    Text piece = text_slice(buffer_text(&rewriting->token), rewriting->given, rewriting->given + room);
    memcpy(into, piece.data, piece.size);
    rewriting->given += piece.size;
    return piece.size;
}

static json_t *parse_rewritten(Text text, Error *error) {
    Rewriting rewriting = {.rest = text_trim(text)};
    json_error_t fault;
    json_t *value = json_load_callback(give_rewritten, &rewriting, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    buffer_free(&rewriting.token);
    if (value == NULL)
        json_describe_fault(&fault, error);
    return value;
}

static bool is_utf8(Text text, Error *error) {
    for (size_t at = 0, size; at < text.size; at += size)
        if ((size = text_character_size(text_slice(text, at, text.size))) == 0)
            return error_set(error,
                             "the byte 0x%02X is not UTF-8. Save the file as UTF-8 (in Excel, \"CSV "
                             "UTF-8\"), or name its encoding, as in --encoding windows-1252",
                             (unsigned char)text.data[at]);
    return true;
}

static json_t *parse(Text text, size_t most_values, bool *is_strict, Error *error) {
    if (!is_within_limits(text, most_values, error))
        return NULL;
    json_t *value = json_parse(text, error);
    *is_strict = value != NULL;
    return value || !is_utf8(text, error) ? value : parse_rewritten(text, error);
}

json_t *lenient_json_parse(Text text, bool *is_strict, Error *error) {
    return parse(text, JSON_MOST_VALUES, is_strict ? is_strict : &(bool){0}, error);
}

json_t *lenient_json_parse_large(Text text, size_t most_values, Error *error) {
    return parse(text, most_values, &(bool){0}, error);
}

size_t lenient_json_weight(json_t *value) {
    size_t weight = json_is_object(value) || json_is_array(value) ? JSON_VALUES_PER_CONTAINER : 1, index;
    const char *key;
    json_t *member;
    json_array_foreach(value, index, member) weight += lenient_json_weight(member);
    json_object_foreach(value, key, member) weight += lenient_json_weight(member);
    return weight;
}

json_t *lenient_json_text(Text text, Error *error) {
    return is_utf8(text, error) ? json_from_text(text) : NULL;
}
