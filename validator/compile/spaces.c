#include "validator/compile/spaces.h"

#include <stdlib.h>
#include <string.h>

#include "validator/compile/headers.h"

#define SUSPECT_MARK "kassay suspect "
#define MISPLACED_PREFIX "__kassay_misplaced_"

enum {
    LONGEST_DECLARATION = 40 /* In tokens. */
};

/* How a name is used. */
enum {
    NAMED_BY_HOST = 1,
    NAMED_BY_DEVICE = 2,
    CALLED = 4, /* With parentheses, and so not launched. */
    ADDRESSED_BY_DEVICE = 8,
    DECLARED = 16,
    DECLARED_FOR_HOST = 32,
    DECLARED_FOR_DEVICE = 64,
    TAKES_REFERENCE = 128, /* A function with a `const T &` among its parameters. */
};

static unsigned uses_of(const json_t *uses, const Token *name) {
    return json_integer_value(json_object_getn(uses, name->text.data, name->text.size));
}

static void add_use(json_t *uses, const Token *name, unsigned use) {
    unsigned known = uses_of(uses, name);
    if (name->kind == TOKEN_IDENTIFIER && (known | use) != known)
        json_object_setn_new_nocheck(uses, name->text.data, name->text.size, json_integer(known | use));
}

static bool is_called(const Draft *draft, size_t name) {
    return token_is(&draft->tokens.items[skip_template_arguments(&draft->tokens, name + 1)], "(");
}

static bool is_in_constant_declaration(const Draft *draft, size_t at) {
    for (size_t stop = at > LONGEST_DECLARATION ? at - LONGEST_DECLARATION : 0;
         at > stop && !token_is(&draft->tokens.items[at], ";"); at--)
        if (token_is_any(&draft->tokens.items[at], "constexpr static_assert __shared__"))
            return true;
    return false;
}

/* The name before the parenthesis that encloses `at`, or NULL when it is far or there is none. */
static const Token *enclosing_callee(const Draft *draft, size_t at) {
    long depth = 0;
    size_t stop = at > LONGEST_DECLARATION ? at - LONGEST_DECLARATION : 1;
    for (; at > stop && depth >= 0; at--)
        depth += token_is(&draft->tokens.items[at], ")") - token_is(&draft->tokens.items[at], "(");
    for (size_t name = at; depth < 0 && name >= stop; name--)
        if (draft->tokens.items[name].kind == TOKEN_IDENTIFIER &&
            skip_template_arguments(&draft->tokens, name + 1) == at + 1)
            return &draft->tokens.items[name];
    return NULL;
}

/* `&name`, `&alias = name`, or an argument that may be bound to a reference, as in `std::min(i, name)`. */
static bool may_be_addressed(const Draft *draft, const json_t *uses, size_t at) {
    const Token *name = &draft->tokens.items[at];
    const Token *next = &draft->tokens.items[skip_template_arguments(&draft->tokens, at + 1)];
    if (at < 3 || is_in_constant_declaration(draft, at))
        return false;
    if (token_is(name - 1, "&"))
        return token_is_any(name - 2, "= ( , { ? : return");
    if (token_is(name - 1, "="))
        return token_is(name - 3, "&");
    if (!token_is_any(name - 1, "( , ::") || !token_is_any(next, ", )"))
        return false;
    const Token *callee = enclosing_callee(draft, at);
    return callee && (uses_of(uses, callee) & TAKES_REFERENCE || token_is_any(callee, "clamp minmax") ||
                      (token_is(callee - 1, "::") && token_is_any(callee, "min max")));
}

static unsigned use_by_device(const Draft *draft, const json_t *uses, size_t at) {
    bool is_name = draft->tokens.items[at].kind == TOKEN_IDENTIFIER;
    return NAMED_BY_DEVICE | (is_name && may_be_addressed(draft, uses, at) ? ADDRESSED_BY_DEVICE : 0);
}

static bool takes_reference(const Draft *draft, const Declaration *function) {
    const Token *tokens = draft->tokens.items;
    for (size_t i = function->name + 2; i < function->end && !token_is(&tokens[i], "{"); i++)
        if (token_is(&tokens[i], "&") &&
            (token_is(&tokens[i - 1], "const") || token_is(&tokens[i - 2], "const")))
            return true;
    return false;
}

static void add_declarations(const Draft *draft, json_t *uses) {
    for (size_t i = 0; i < draft->map.declaration_count; i++) {
        const Declaration *declaration = &draft->map.declarations[i];
        Space space = declaration->kind == DECLARED_FUNCTION ? declaration->usable_in : SPACE_NONE;
        add_use(uses, &draft->tokens.items[declaration->name],
                DECLARED | (space & SPACE_HOST ? DECLARED_FOR_HOST : 0) |
                    (space & SPACE_DEVICE ? DECLARED_FOR_DEVICE : 0) |
                    (space && takes_reference(draft, declaration) ? TAKES_REFERENCE : 0));
    }
}

/* A name in a macro is used wherever the macro is. Later macros use earlier ones, so this goes backwards. */
static void add_uses_through_macros(const Draft *draft, json_t *uses) {
    const Token *tokens = draft->tokens.items;
    for (size_t i = draft->tokens.count; i-- > 0;) {
        if (!starts_directive(&tokens[i], "define"))
            continue;
        unsigned use = uses_of(uses, &tokens[i + 2]) & (NAMED_BY_HOST | NAMED_BY_DEVICE);
        for (size_t k = i + 3, end = directive_end(&draft->tokens, i); k < end; k++)
            add_use(uses, &tokens[k], use | (use & NAMED_BY_DEVICE ? use_by_device(draft, uses, k) : 0));
    }
}

static json_t *find_uses(const Draft *draft) {
    json_t *uses = json_object();
    add_declarations(draft, uses);
    for (size_t i = 0; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        Space space = draft->map.spaces[i];
        if (token->kind != TOKEN_IDENTIFIER || token->in_directive || space == SPACE_NONE ||
            space == SPACE_BOTH)
            continue;
        unsigned use = space == SPACE_HOST ? NAMED_BY_HOST : use_by_device(draft, uses, i);
        add_use(uses, token, use | (is_called(draft, i) ? CALLED : 0));
    }
    add_uses_through_macros(draft, uses);
    return uses;
}

/* Device code may use the value of such a constant. It is no array or lambda, and no call initialises it. */
static bool is_plain_constant(const Draft *draft, const Declaration *constant) {
    const Token *tokens = draft->tokens.items;
    bool is_constexpr = false, has_call = false;
    for (size_t i = constant->start; i < constant->end; i++) {
        is_constexpr |= token_is(&tokens[i], "constexpr");
        has_call |= i > constant->name && tokens[i].kind == TOKEN_IDENTIFIER &&
                    token_is(&tokens[i + 1], "(") &&
                    !token_is_any(&tokens[i], "sizeof alignof int unsigned float double size_t");
    }
    const Token *name = &tokens[constant->name];
    bool is_lambda = token_is(name + 1, "=") && token_is(name + 2, "[");
    return !token_is(name + 1, "[") && !is_lambda && (is_constexpr || !has_call);
}

static bool is_suspect(const Draft *draft, const Declaration *declaration, unsigned uses) {
    const Token *name = &draft->tokens.items[declaration->name];
    if (declaration->kind == DECLARED_KERNEL)
        return uses & CALLED;
    if (declaration->kind == DECLARED_CONSTANT)
        return declaration->usable_in == SPACE_HOST &&
               uses & (is_plain_constant(draft, declaration) ? ADDRESSED_BY_DEVICE : NAMED_BY_DEVICE);
    /* The use of an operator does not name it. */
    if (token_is(name, "operator"))
        return declaration->usable_in == SPACE_HOST && declaration->name > 0 && !token_is(name - 1, "::");
    /* A function has the spaces of all its declarations, and tokens cannot tell those from overloads. */
    if (declaration->kind == DECLARED_FUNCTION && uses & DECLARED_FOR_HOST && uses & DECLARED_FOR_DEVICE)
        return false;
    if (declaration->usable_in == SPACE_HOST)
        return uses & NAMED_BY_DEVICE;
    return declaration->usable_in == SPACE_DEVICE && uses & NAMED_BY_HOST;
}

static bool is_misplaced_library_name(const Draft *draft, const json_t *uses, size_t at) {
    const Token *token = &draft->tokens.items[at];
    Space space = draft->map.spaces[at];
    if (token->kind != TOKEN_IDENTIFIER || token->in_directive ||
        (space != SPACE_HOST && space != SPACE_DEVICE))
        return false;
    bool is_in_std = token_is(token - 1, "::") && token_is(token - 2, "std");
    if (!is_in_std &&
        (!token_is(token + 1, "(") || token_is_any(token - 1, ". -> ::") || uses_of(uses, token) & DECLARED))
        return false;
    const char *name = arena_string(draft->arena, token->text);
    return patterns_match(headers_table(space == SPACE_HOST ? "device_only" : "host_only"), name);
}

bool spaces_mark_suspects(Draft *draft) {
    if (!draft->map.is_complete)
        return false;
    json_t *uses = find_uses(draft);
    bool found = false;
    for (size_t i = 0; i < draft->map.declaration_count; i++) {
        const Declaration *declaration = &draft->map.declarations[i];
        const Token *name = &draft->tokens.items[declaration->name];
        if (!is_suspect(draft, declaration, uses_of(uses, name)))
            continue;
        bool has_linkage = draft->tokens.items[declaration->start + 1].kind == TOKEN_STRING;
        draft_insert_before(
            draft, declaration->start + (has_linkage ? 2 : 0),
            arena_format(draft->arena, "__attribute__((deprecated(\"" SUSPECT_MARK "%zu\")))", i));
        found = true;
    }
    for (size_t i = 2; i < draft->tokens.count; i++) {
        if (is_misplaced_library_name(draft, uses, i)) {
            draft_replace(draft, i, i + 1, arena_format(draft->arena, MISPLACED_PREFIX "%zu", i));
            found = true;
        }
    }
    json_decref(uses);
    return found;
}

/* The number that follows a mark in the message, when it is below `limit`. */
static bool find_mark(const Diagnostic *diagnostic, const char *mark, size_t limit, size_t *number) {
    const char *found = strstr(diagnostic->message, mark);
    *number = found ? strtoul(found + strlen(mark), NULL, 10) : limit;
    return *number < limit;
}

static bool may_be_refused(const Draft *draft, const json_t *uses, const Declaration *used, size_t at) {
    const Token *token = &draft->tokens.items[at];
    Space space = draft->map.spaces[at];
    bool is_spelled = text_equals(token->text, draft->tokens.items[used->name].text);
    if (space == SPACE_NONE || space == SPACE_BOTH || token_is_any(token - 1, "sizeof") ||
        token_is_any(token - 2, "sizeof decltype"))
        return false;
    if (used->kind == DECLARED_KERNEL)
        return is_spelled && is_called(draft, at);
    if (used->kind == DECLARED_CONSTANT)
        return space == SPACE_DEVICE && !is_in_constant_declaration(draft, at) &&
               (!is_spelled || !is_plain_constant(draft, used) || may_be_addressed(draft, uses, at));
    if (used->usable_in == SPACE_HOST)
        return space == SPACE_DEVICE;
    return space == SPACE_HOST && (!is_spelled || is_called(draft, at));
}

void spaces_doubt(int line, Findings *findings) {
    findings_unsupported(findings, GAP_FEATURE, line, NULL, "host code and device code may be mixed up here");
}

void spaces_report(const Draft *draft, const Diagnostics *diagnostics, Findings *findings) {
    json_auto_t *uses = find_uses(draft);
    for (size_t i = 0; i < diagnostics->count && !findings_stop(findings); i++) {
        const Diagnostic *diagnostic = &diagnostics->items[i];
        size_t at = draft_token_at(draft, diagnostic->line, diagnostic->column), number = 0;
        if (diagnostic->origin != ORIGIN_SOURCE || at == draft->tokens.count)
            continue;
        if (find_mark(diagnostic, SUSPECT_MARK, draft->map.declaration_count, &number)
                ? may_be_refused(draft, uses, &draft->map.declarations[number], at)
                : find_mark(diagnostic, MISPLACED_PREFIX, draft->tokens.count, &number))
            spaces_doubt(diagnostic->line, findings);
    }
}
