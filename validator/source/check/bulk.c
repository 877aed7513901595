#include "validator/source/check/bulk.h"

#include <math.h>

enum {
    DEEPEST_BRACKETS = 1024,
    DEEPEST_MACROS = 256,
    MOST_PARAMETERS = 32, /* Later ones count as one token each. */
    MOST_TOKENS = 4 * 1000 * 1000,
    MOST_STEPS = 4 * MOST_TOKENS
};

/* Works out how many tokens the macros give, without making them. */
typedef struct {
    const Code *code;
    bool *is_expanding; /* For each directive. */
    size_t steps;
    int depth;
} Expander;

typedef struct {
    Text names[MOST_PARAMETERS];
    double sizes[MOST_PARAMETERS];
    size_t count;
} Parameters;

static double size_of(Expander *expander, const Token *token, const Token *end, const Parameters *given);

static bool has_parameters(const Directive *macro) {
    return macro->count > 3 && token_is(&macro->tokens[3], "(") &&
           macro->tokens[3].start == macro->tokens[2].end;
}

/* Gives the first token of the macro's body. */
static const Token *read_parameters(Expander *expander, const Directive *macro, Parameters *parameters) {
    const Token *token = macro->tokens + 4, *end = macro->tokens + macro->count;
    for (; token < end && !token_is(token, ")"); token++, expander->steps++) {
        bool is_rest = token_is(token, "...") && token[-1].kind != TOKEN_IDENTIFIER;
        if ((is_rest || token->kind == TOKEN_IDENTIFIER) && parameters->count < MOST_PARAMETERS)
            parameters->names[parameters->count++] = is_rest ? text_of("__VA_ARGS__") : token->text;
    }
    return token < end ? token + 1 : end;
}

/* From the opening parenthesis, and gives the closing one. Spare arguments go to the last parameter. */
static const Token *read_arguments(Expander *expander, const Token *token, const Token *end,
                                   const Parameters *given, Parameters *parameters) {
    const Token *first = ++token;
    for (size_t depth = 0, index = 0; token < end && expander->steps++ < MOST_STEPS; token++) {
        bool closes = token_is(token, ")");
        if (depth == 0 && (closes || token_is(token, ","))) {
            parameters->sizes[index] += size_of(expander, first, token, given);
            index += index + 1 < parameters->count;
            first = token + 1;
            if (closes)
                return token;
        }
        depth = depth + token_is(token, "(") - closes;
    }
    return end - 1;
}

/* Of the token at `*at`, which moves to the last of its arguments when it has any. */
static double size_of_token(Expander *expander, const Token **at, const Token *end, const Parameters *given) {
    const Token *token = *at;
    if (token->kind != TOKEN_IDENTIFIER)
        return 1;
    for (size_t i = 0; given && i < given->count; i++)
        if (text_equals(given->names[i], token->text))
            return given->sizes[i];
    const size_t *index = names_find(&expander->code->macros, token->text);
    if (index == NULL || expander->is_expanding[*index] || expander->depth >= DEEPEST_MACROS)
        return 1;
    const Directive *macro = &expander->code->directives[*index];
    if (has_parameters(macro) && (token + 1 == end || !token_is(token + 1, "(")))
        return 1;
    Parameters parameters = {0};
    const Token *body = macro->tokens + 3;
    expander->depth++;
    if (has_parameters(macro)) {
        body = read_parameters(expander, macro, &parameters);
        *at = read_arguments(expander, token + 1, end, given, &parameters);
    }
    expander->is_expanding[*index] = true;
    double size = size_of(expander, body, macro->tokens + macro->count, &parameters);
    expander->is_expanding[*index] = false;
    expander->depth--;
    return size;
}

static double size_of(Expander *expander, const Token *token, const Token *end, const Parameters *given) {
    double size = 0;
    for (; token < end; token++) {
        if (expander->steps++ >= MOST_STEPS || size > MOST_TOKENS)
            return INFINITY;
        size += size_of_token(expander, &token, end, given);
    }
    return size;
}

static void check_macros(const Code *code, Findings *findings) {
    SCOPED_ARENA(arena);
    Expander expander = {.code = code, .is_expanding = ARENA_ARRAY(&arena, bool, code->directive_count + 1)};
    double size = 0;
    for (const Token *token = code->tokens, *end = token + code->count; token < end; token++) {
        int line = token->line;
        size += size_of_token(&expander, &token, end, NULL);
        if (size > MOST_TOKENS || expander.steps >= MOST_STEPS) {
            findings_unsupported(findings, GAP_LIMIT, line, "Use a loop.",
                                 "the macros expand to more than the limit of %d tokens", MOST_TOKENS);
            return;
        }
    }
}

void check_bulk(const Code *code, Findings *findings) {
    size_t closers[DEEPEST_BRACKETS], depth = 0;
    for (size_t i = 0; i < code->count; i++) {
        while (depth > 0 && closers[depth - 1] <= i)
            depth--;
        size_t after = code_after(code, i);
        if (after <= i + 1 || after >= code->count)
            continue;
        if (depth == DEEPEST_BRACKETS) {
            findings_unsupported(findings, GAP_LIMIT, code->tokens[i].line, NULL,
                                 "brackets nest deeper than the limit of %d", DEEPEST_BRACKETS);
            return;
        }
        closers[depth++] = after;
    }
    check_macros(code, findings);
}
