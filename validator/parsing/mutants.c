#include "validator/parsing/mutants.h"

#include <ctype.h>

#include "validator/source/lexer.h"

enum {
    MOST_TOKENS = 20000, /* Finding unused functions takes quadratic time. */
    MOST_MUTANTS = 1000
};

static const struct {
    const char *from, *to;
} MUTATIONS[] = {
    {"<", "<="},
    {"<", ">="},
    {"<=", "<"},
    {"<=", ">"},
    {">", ">="},
    {">", "<="},
    {">=", ">"},
    {">=", "<"},
    {"==", "!="},
    {"!=", "=="},
    {"&&", "||"},
    {"||", "&&"},
    {"+", "-"},
    {"-", "+"},
    {"*", "+"},
    {"/", "*"},
    {"%", "/"},
    {"+=", "="},
    {"0", "1"},
    {"1", "0"},
    {"min", "max"},
    {"max", "min"},
    {"fminf", "fmaxf"},
    {"fmaxf", "fminf"},
    {"__syncthreads", "void"},
    {"__syncwarp", "void"},
    {"atomicAdd", "atomicExch"},
    {"threadIdx", "blockIdx"},
    {"blockIdx", "threadIdx"},
};

/* If a function's definition starts at its name here, the index of its closing brace; otherwise 0. */
static size_t definition_end(const Tokens *tokens, size_t name) {
    if (tokens->items[name].kind != TOKEN_IDENTIFIER || !token_is(&tokens->items[name + 1], "("))
        return 0;
    size_t body = tokens_closing(tokens, name + 1) + 1;
    return body < tokens->count && token_is(&tokens->items[body], "{") ? tokens_closing(tokens, body) : 0;
}

static bool is_named_elsewhere(const Tokens *tokens, const bool *unused, size_t name) {
    for (size_t i = 0; i < tokens->count; i++)
        if (i != name && !unused[i] && text_equals(tokens->items[i].text, tokens->items[name].text))
            return true;
    return false;
}

/* Marks the tokens of functions that nothing calls, as a family's header has. Callers come after what they
 * call, so one pass from the end is enough. */
static bool *find_unused(Arena *arena, const Tokens *tokens) {
    size_t *names = NULL, count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        size_t end = definition_end(tokens, i);
        if (end > 0)
            *ARENA_PUSH(arena, names, count) = i;
        if (end > 0 || token_is(&tokens->items[i], "{"))
            i = end > 0 ? end : tokens_closing(tokens, i);
    }
    bool *unused = ARENA_ARRAY(arena, bool, tokens->count + 1);
    while (count-- > 0) {
        size_t name = names[count], end = definition_end(tokens, name);
        if (!token_is(&tokens->items[name], "solve") && !is_named_elsewhere(tokens, unused, name))
            for (size_t i = name; i <= end; i++)
                unused[i] = true;
    }
    return unused;
}

/* A binary operator is spaced alike on both sides. This spares compiling most pointers and templates. */
static bool may_mutate(Text source, const Token *token) {
    if (token->in_directive || token->start == 0 || token->end == source.size)
        return false;
    bool space_before = isspace((unsigned char)source.data[token->start - 1]);
    bool space_after = isspace((unsigned char)source.data[token->end]);
    return token->kind != TOKEN_PUNCTUATOR || space_before == space_after;
}

static const char *describe_mutation(Arena *arena, Text source, const Token *token, const char *replacement) {
    size_t start = token->start;
    while (start > 0 && source.data[start - 1] != '\n')
        start--;
    while (start < token->start && isspace((unsigned char)source.data[start]))
        start++;
    Text before = text_slice(source, start, token->start);
    Text after = text_slice(source, token->end, text_find(source, token->end, "\n"));
    return arena_format(arena, "%.*s{%.*s -> %s}%.*s", TEXT_ARGS(before), TEXT_ARGS(token->text), replacement,
                        TEXT_ARGS(after));
}

Mutations mutations_of(Arena *arena, Text source) {
    Mutations mutations = {0};
    Tokens tokens = lex(arena, source);
    if (tokens.count > MOST_TOKENS)
        return mutations;
    const bool *unused = find_unused(arena, &tokens);
    for (size_t i = 0; i < tokens.count && mutations.count < MOST_MUTANTS; i++) {
        const Token *token = &tokens.items[i];
        if (unused[i] || !may_mutate(source, token))
            continue;
        for (size_t kind = 0; kind < COUNT_OF(MUTATIONS); kind++) {
            const char *replacement = MUTATIONS[kind].to;
            if (token_is(token, MUTATIONS[kind].from))
                *ARENA_PUSH(arena, mutations.items, mutations.count) =
                    (Mutation){token->start, token->end, replacement,
                               describe_mutation(arena, source, token, replacement)};
        }
    }
    return mutations;
}
