#include "validator/source/extract/answer.h"

#include <string.h>

#include "base/json.h"

enum {
    DEEPEST_JSON = 8
};

static const char *const reasoning_openers[] = {
    "<think>", "<thinking>",           "<reasoning>",         "<thought>",
    "[THINK]", "<|begin_of_thought|>", "<|channel|>analysis", "◁think▷"};
static const char *const reasoning_closers[] = {"</think>",
                                                "</thinking>",
                                                "</reasoning>",
                                                "</thought>",
                                                "[/THINK]",
                                                "<|end_of_thought|>",
                                                "<|channel|>final<|message|>",
                                                "assistantfinal",
                                                "◁/think▷",
                                                "</seed:think>"};
static const char *const end_markers[] = {"<|im_end|>", "<|endoftext|>", "<|eot_id|>",           "<|return|>",
                                          "</s>",       "<end_of_turn>", "<｜end▁of▁sentence｜>"};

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

static void drop_reasoning(Answer *answer) {
    Text text = answer->text;
    size_t start = 0;
    for (size_t i = 0; i < COUNT_OF(reasoning_closers); i++) {
        const char *closer = reasoning_closers[i];
        for (size_t at = text_find(text, start, closer); at < text.size;
             at = text_find(text, at + 1, closer)) {
            size_t end = at + strlen(closer);
            bool is_quoted = at > 0 && end < text.size && text.data[at - 1] == text.data[end] &&
                             strchr("\"`", text.data[end]);
            start = is_quoted ? start : end;
        }
    }
    Text rest = text_slice(text, start, text.size);
    /* Some models give the code first, and then explain it inside such tags. */
    bool explains_afterwards = start > 0 && text_trim(rest).size == 0 && contains(text, "<reasoning>") &&
                               !text_starts_with(text_trim(text), "<reasoning>");
    if (explains_afterwards)
        return;
    answer->text = rest;
    answer->follows_reasoning = start > 0;
    answer->stops_in_reasoning = start > 0 && text_trim(rest).size == 0;
    for (size_t i = 0; i < COUNT_OF(reasoning_openers); i++)
        answer->stops_in_reasoning |= text_starts_with(text_trim(rest), reasoning_openers[i]);
    /* A tag that opens the answer also ends reasoning that was never closed. */
    if (answer->stops_in_reasoning && contains(rest, "<answer>")) {
        answer->text = text_slice(rest, text_find(rest, 0, "<answer>"), rest.size);
        answer->follows_reasoning = true;
        answer->stops_in_reasoning = false;
    }
}

static bool is_code(Text text) {
    return contains(text, "__global__") || contains(text, "#include") || contains(text, "<<<") ||
           contains(text, "import ");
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
    Answer answer = {.text = unescape(arena, response, line_ends)};
    for (size_t i = 0; i < COUNT_OF(end_markers); i++) {
        Text trimmed = text_trim(answer.text);
        if (text_ends_with(trimmed, end_markers[i]))
            answer.text = text_slice(trimmed, 0, trimmed.size - strlen(end_markers[i]));
    }
    /* Inside JSON, the reasoning is dropped only once the string is unwrapped. */
    answer.was_escaped = text_starts_with(text_trim(answer.text), "{") && unwrap_json(arena, &answer);
    drop_reasoning(&answer);
    if (!answer.was_escaped)
        undo_escapes(arena, &answer);
    return answer;
}
