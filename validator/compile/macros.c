#include "validator/compile/macros.h"

#include "validator/compile/headers.h"

/* Each name that is followed costs a pass over the source, and macros may name each other in a ring. */
enum {
    MOST_FOLLOWED = 256
};

/* The next #define of a name at or after `from`, as the index of that name; or the token count. */
static size_t next_definition(const Tokens *tokens, const Token *name, size_t from) {
    for (size_t i = from < 2 ? 2 : from; i < tokens->count; i++)
        if (text_equals(tokens->items[i].text, name->text) &&
            starts_directive(&tokens->items[i - 2], "define"))
            return i;
    return tokens->count;
}

static void add_tokens(const Draft *draft, size_t first, size_t end, TokenList *list) {
    for (size_t i = first; i < end; i++)
        *ARENA_PUSH(draft->arena, list->items, list->count) = &draft->tokens.items[i];
}

static void add_definitions(const Draft *draft, const Token *name, TokenList *list) {
    const Tokens *tokens = &draft->tokens;
    for (size_t at = 0; (at = next_definition(tokens, name, at + 1)) < tokens->count;)
        add_tokens(draft, at + 1, directive_end(tokens, at), list);
}

static bool is_among(const TokenList *names, const Token *name) {
    for (size_t i = 0; i < names->count; i++)
        if (text_equals(names->items[i]->text, name->text))
            return true;
    return false;
}

static bool is_defined_by_source(const Draft *draft, const Token *name) {
    return next_definition(&draft->tokens, name, 0) < draft->tokens.count;
}

static bool is_macro(const Draft *draft, const Token *name) {
    return name->kind == TOKEN_IDENTIFIER &&
           (is_defined_by_source(draft, name) || headers_define(arena_string(draft->arena, name->text)));
}

TokenList macro_contents(const Draft *draft, const Token *use) {
    TokenList contents = {0}, followed = {0};
    if (!is_macro(draft, use))
        return contents;
    size_t after = (size_t)(use - draft->tokens.items) + 1;
    if (token_is(use + 1, "("))
        add_tokens(draft, after + 1, tokens_closing(&draft->tokens, after), &contents);
    add_definitions(draft, use, &contents);
    *ARENA_PUSH(draft->arena, followed.items, followed.count) = use;

    for (size_t i = 0; i < contents.count && followed.count < MOST_FOLLOWED; i++) {
        const Token *name = contents.items[i];
        if (name->kind != TOKEN_IDENTIFIER || is_among(&followed, name))
            continue;
        *ARENA_PUSH(draft->arena, followed.items, followed.count) = name;
        add_definitions(draft, name, &contents);
    }
    return contents;
}

bool macro_lacks_stand_in(const Draft *draft, const Token *token) {
    if (token->kind != TOKEN_IDENTIFIER)
        return false;
    SCOPED_ARENA(arena);
    const char *name = arena_string(&arena, token->text);
    return patterns_match(headers_table("torch_macros"), name) && names_list_has("torch", name) &&
           !is_macro(draft, token);
}
