#include "validator/compile/draft.h"

#include <string.h>

#include "base/buffer.h"

/* Each is looked up in lists, so their number is bounded. Further ones are still checked and compiled. */
enum {
    MOST_INCLUDES = 200
};

const char *header_name_of(Arena *arena, const Token *token) {
    return arena_string(arena, text_slice(token->text, 1, token->text.size - 1));
}

Draft draft_of(Arena *arena, Text source) {
    Draft draft = {.arena = arena, .source = source, .tokens = lex(arena, source)};
    draft.map = space_map_of(arena, &draft.tokens);
    draft.replacements = ARENA_ARRAY(arena, const char *, draft.tokens.count + 1);
    draft.columns = ARENA_ARRAY(arena, int, draft.tokens.count + 1);
    for (size_t i = 2; i < draft.tokens.count && draft.includes.count < MOST_INCLUDES; i++) {
        const Token *token = &draft.tokens.items[i];
        if (token->kind == TOKEN_HEADER_NAME && starts_directive(token - 2, "include"))
            strings_add(arena, &draft.includes, header_name_of(arena, token));
    }
    return draft;
}

const char *draft_spelling(const Draft *draft, size_t token) {
    const char *replacement = draft->replacements[token];
    return replacement ? replacement : arena_string(draft->arena, draft->tokens.items[token].text);
}

const char *draft_join(const Draft *draft, size_t first, size_t end) {
    SCOPED_BUFFER(joined);
    for (size_t i = first; i < end; i++) {
        const Token *token = &draft->tokens.items[i];
        buffer_format(&joined, "%s%s", draft_spelling(draft, i), token->end == token[1].start ? "" : " ");
    }
    return arena_string(draft->arena, buffer_text(&joined));
}

void draft_replace(Draft *draft, size_t first, size_t end, const char *text) {
    for (size_t i = first; i < end; i++)
        draft->replacements[i] = i == first ? text : "";
}

void draft_insert_before(Draft *draft, size_t token, const char *text) {
    draft->replacements[token] = arena_format(draft->arena, "%s %s", text, draft_spelling(draft, token));
}

/* NVRTC takes C strings and counts characters, so a NUL becomes a space, as GCC reads it. */
static void copy_counting(Buffer *output, Text text, int *column) {
    char *copy = buffer_extend(output, text.size);
    for (size_t i = 0; i < text.size; i++) {
        copy[i] = text.data[i] ? text.data[i] : ' ';
        bool starts_character = ((unsigned char)copy[i] & 0xc0) != 0x80;
        *column = copy[i] == '\n' ? 0 : *column + starts_character;
    }
}

const char *draft_render(Draft *draft) {
    SCOPED_BUFFER(output);
    size_t copied = 0;
    int column = 0;
    for (size_t i = 0; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        Text original = text_slice(draft->source, token->start, token->end);
        copy_counting(&output, text_slice(draft->source, copied, token->start), &column);
        draft->columns[i] = column;
        copy_counting(&output, draft->replacements[i] ? text_of(draft->replacements[i]) : original, &column);
        for (size_t k = 0; draft->replacements[i] && k < original.size; k++)
            if (original.data[k] == '\n')
                copy_counting(&output, text_of("\\\n"), &column);
        copied = token->end;
    }
    copy_counting(&output, text_slice(draft->source, copied, draft->source.size), &column);
    buffer_append_string(&output, "\n\n");
    return arena_string(draft->arena, buffer_text(&output));
}

size_t draft_token_at(const Draft *draft, int line, int column) {
    size_t found = draft->tokens.count;
    for (size_t i = 0; i < draft->tokens.count && draft->tokens.items[i].line <= line; i++)
        if (draft->tokens.items[i].line == line &&
            (found == draft->tokens.count || draft->columns[i] <= column))
            found = i;
    return found;
}

const char *draft_quote_line(const Draft *draft, int line, const char *message) {
    const size_t longest = 160;
    Text rest = draft->source, text = {0};
    for (int i = 0; i < line; i++)
        if (!text_next_line(&rest, &text))
            return message;
    text = text_cut(text_trim(text), longest);
    return text.size ? arena_format(draft->arena, "%s, in `%.*s`", message, TEXT_ARGS(text)) : message;
}
