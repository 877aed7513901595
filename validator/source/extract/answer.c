#include "validator/source/extract/answer.h"

#include <ctype.h>
#include <string.h>

#include "base/assets.h"
#include "base/json.h"

#define TOKENS_PATH "validator/data/chat_tokens.json"

enum {
    DEEPEST_JSON = 8,
    LONGEST_TOKEN = 64
};

typedef struct {
    const char *written, *meaning;
} Escape;

static const Escape line_ends[] = {{"\r\n", "\n"}, {"\r", "\n"}, {"\xEF\xBB\xBF", ""}, {NULL, NULL}};
static const Escape backslashes[] = {{"\\r\\n", "\n"}, {"\\n", "\n"},    {"\\t", "\t"}, {"\\\"", "\""},
                                     {"\\'", "'"},     {"\\\\", "\\"},   {"\\/", "/"},  {"\\u003c", "<"},
                                     {"\\u003e", ">"}, {"\\u0026", "&"}, {NULL, NULL}};
static const Escape entities[] = {{"&lt;", "<"},  {"&gt;", ">"},   {"&amp;", "&"}, {"&quot;", "\""},
                                  {"&#39;", "'"}, {"&#x27;", "'"}, {NULL, NULL}};

static bool contains(Text text, const char *needle) {
    return text_find(text, 0, needle) < text.size;
}

/* No meaning is longer than its escape. */
static Text unescape(Arena *arena, Text text, const Escape *escapes) {
    char *bytes = arena_new(arena, text.size + 1, 1);
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        const Escape *escape = escapes;
        while (escape->written && (escape->written[0] != text.data[at] ||
                                   !text_starts_with(text_slice(text, at, text.size), escape->written)))
            escape++;
        if (escape->written) {
            size = (size_t)(stpcpy(bytes + size, escape->meaning) - bytes);
            at += strlen(escape->written);
        } else {
            bytes[size++] = text.data[at++];
        }
    }
    return (Text){bytes, size};
}

static size_t count_of(Text text, const char *needle) {
    size_t count = 0;
    for (size_t at = text_find(text, 0, needle); at < text.size; at = text_find(text, at + 1, needle))
        count++;
    return count;
}

static bool is_code(Text text) {
    return contains(text, "__global__") || contains(text, "#include") || contains(text, "<<<") ||
           contains(text, "import ");
}

/* NULL past the end of the list. */
static const char *token_at(const json_t *tokens, const char *list, size_t index) {
    return json_string_value(json_array_get(json_object_get(tokens, list), index));
}

/* The size of a special token such as <|im_end|> that ends the text, or 0. */
static size_t bracketed_end_size(Text text, const char *open, const char *close) {
    if (!text_ends_with(text, close))
        return 0;
    for (size_t size = 1; size <= text.size && size <= LONGEST_TOKEN; size++) {
        Text token = text_slice(text, text.size - size, text.size);
        if (isspace((unsigned char)token.data[0]))
            break;
        if (text_starts_with(token, open))
            return size;
    }
    return 0;
}

static size_t end_token_size(const json_t *tokens, Text text) {
    const char *end;
    for (size_t i = 0; (end = token_at(tokens, "ends", i)); i++)
        if (text_ends_with(text, end))
            return strlen(end);
    size_t size = 0;
    const json_t *pair;
    for (size_t i = 0; size == 0 && (pair = json_array_get(json_object_get(tokens, "end_brackets"), i)); i++)
        size = bracketed_end_size(text, json_string_value(json_array_get(pair, 0)),
                                  json_string_value(json_array_get(pair, 1)));
    return size;
}

static Text without_end_tokens(const json_t *tokens, Text text) {
    for (Text rest = text;; text = rest) {
        while (rest.size > 0 && isspace((unsigned char)rest.data[rest.size - 1]))
            rest.size--;
        size_t size = end_token_size(tokens, rest);
        if (size == 0)
            return text;
        rest.size -= size;
    }
}

/* What is left of a channel's header when special tokens are skipped: "analysisWe need...". */
static bool starts_with_bare_word(Text text, const char *word) {
    Text after = text_slice(text, strlen(word), text.size);
    bool is_prose = text_starts_with(after, ":") || text_starts_with(after, "_") ||
                    (after.size > 1 && after.data[0] == ' ' && islower((unsigned char)after.data[1]));
    return text_starts_with(text, word) && !is_prose;
}

/* Whether a line opens reasoning before there is any code. */
static bool opens_reasoning(const json_t *tokens, Text text) {
    const char *token;
    for (size_t i = 0; (token = token_at(tokens, "reasoning_words", i)); i++)
        if (starts_with_bare_word(text_trim(text), token))
            return true;
    for (Text line; text_next_line(&text, &line);) {
        for (size_t i = 0; (token = token_at(tokens, "reasoning_starts", i)); i++)
            if (text_starts_with(text_trim(line), token))
                return true;
        if (is_code(line) || contains(line, "```"))
            break;
    }
    return false;
}

/* The offset past the last token that starts an answer and is not in quotes, or 0. */
static size_t answer_start(const json_t *tokens, Text text) {
    size_t start = 0;
    const char *token;
    for (size_t i = 0; (token = token_at(tokens, "answer_starts", i)); i++) {
        for (size_t at = text_find(text, 0, token); at < text.size; at = text_find(text, at + 1, token)) {
            size_t end = at + strlen(token);
            bool is_quoted = at > 0 && end < text.size && text.data[at - 1] == text.data[end] &&
                             strchr("\"`", text.data[end]);
            start = is_quoted || end < start ? start : end;
        }
    }
    return start;
}

/* An <answer> tag ends reasoning that was never closed, unless a sentence only speaks of it. */
static size_t answer_tag_start(Text text) {
    static const char tag[] = "<answer>";
    size_t at = text_find(text, 0, tag);
    while (at < text.size && at > 0 && strchr(" `\"'", text.data[at - 1]) &&
           !text_starts_with(text_slice(text, at + strlen(tag), text.size), "\n"))
        at = text_find(text, at + 1, tag);
    return at;
}

static void drop_reasoning(const json_t *tokens, Answer *answer) {
    Text text = answer->text;
    size_t start = answer_start(tokens, text);
    Text rest = without_end_tokens(tokens, text_slice(text, start, text.size));
    bool is_left_empty = start > 0 && text_trim(rest).size == 0;
    /* Some models give the code first, and then explain it inside such tags. */
    if (is_left_empty && contains(text, "<reasoning>") && !opens_reasoning(tokens, text)) {
        answer->text = without_end_tokens(tokens, text);
        return;
    }
    answer->text = rest;
    answer->follows_reasoning = start > 0;
    answer->stops_in_reasoning = is_left_empty || opens_reasoning(tokens, rest);
    if (answer->stops_in_reasoning && answer_tag_start(rest) < rest.size) {
        answer->text = text_slice(rest, answer_tag_start(rest), rest.size);
        answer->follows_reasoning = true;
        answer->stops_in_reasoning = false;
    }
}

/* Each string that holds code becomes a paragraph, fenced unless it has fences of its own. */
static void collect_strings(Buffer *collected, json_t *value, int depth) {
    if (json_is_string(value)) {
        Text text = {json_string_value(value), json_string_length(value)};
        const char *fence = contains(text, "```") ? "" : "```";
        if (is_code(text) && (contains(text, "{") || contains(text, "\n")))
            buffer_format(collected, "%s\n%.*s\n%s\n", fence, TEXT_ARGS(text), fence);
    }
    if (depth == DEEPEST_JSON)
        return;
    for (size_t i = 0; i < json_array_size(value); i++)
        collect_strings(collected, json_array_get(value, i), depth + 1);
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        collect_strings(collected, json_object_iter_value(member), depth + 1);
}

/* The answer is JSON, perhaps inside a fence, or a tool call with JSON inside. */
static bool unwrap_json(Arena *arena, Answer *answer) {
    Text text = text_trim(answer->text);
    size_t start = text_find(text, 0, "```json");
    if (start == text.size)
        start = text_find(text, 0, "<tool_call>");
    bool is_inside = start < text.size && !is_code(text_slice(text, 0, start));
    Text json = text_slice(text, is_inside ? text_find(text, start, "{") : 0, text.size);
    if (json.size == 0 || !strchr("{[\"", json.data[0]))
        return false;
    json_auto_t *value = json_loadb(json.data, json.size, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
    SCOPED_BUFFER(collected);
    collect_strings(&collected, value, 0);
    if (collected.size == 0)
        return false;
    answer->text = unescape(arena, buffer_text(&collected), line_ends);
    return true;
}

static void undo_escapes(Arena *arena, Answer *answer) {
    answer->was_escaped = unwrap_json(arena, answer);
    size_t real_lines = count_of(text_trim(answer->text), "\n");
    if (real_lines <= 2 && count_of(answer->text, "\\n") > 2 && is_code(answer->text)) {
        answer->text = unescape(arena, answer->text, backslashes);
        answer->was_escaped = true;
    }
    if (contains(answer->text, "&lt;&lt;&lt;") && !contains(answer->text, "<<<")) {
        answer->text = unescape(arena, answer->text, entities);
        answer->was_escaped = true;
    }
}

Answer answer_of(Arena *arena, Text response) {
    json_auto_t *tokens = asset_json(TOKENS_PATH);
    Answer answer = {.text = unescape(arena, response, line_ends)};
    /* Inside JSON, the reasoning is dropped only once the string is unwrapped. */
    answer.was_escaped = text_starts_with(text_trim(answer.text), "{") && unwrap_json(arena, &answer);
    drop_reasoning(tokens, &answer);
    if (!answer.was_escaped)
        undo_escapes(arena, &answer);
    return answer;
}

Text answer_whole_turn(Arena *arena, Text prompt, Text response) {
    json_auto_t *tokens = asset_json(TOKENS_PATH);
    const char *token;
    for (size_t i = 0; (token = token_at(tokens, "reasoning_starts", i)); i++) {
        if (!text_ends_with(text_trim(prompt), token))
            continue;
        SCOPED_BUFFER(turn);
        buffer_format(&turn, "%s\n", token);
        buffer_append(&turn, response);
        return arena_text(arena, buffer_text(&turn));
    }
    return response;
}
