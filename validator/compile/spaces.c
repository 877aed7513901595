#include "validator/compile/spaces.h"

#include <ctype.h>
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

/* By convention, constants and template parameters are in capitals or start with a k, and variables do not.
 */
static bool looks_variable(const Token *token) {
    bool is_k_constant =
        token->text.size > 1 && token->text.data[0] == 'k' && isupper((unsigned char)token->text.data[1]);
    return token->kind == TOKEN_IDENTIFIER && islower((unsigned char)token->text.data[0]) && !is_k_constant;
}

static bool is_in_constant_declaration(const Draft *draft, size_t at) {
    for (size_t stop = at > LONGEST_DECLARATION ? at - LONGEST_DECLARATION : 0;
         at > stop && !token_is(&draft->tokens.items[at], ";"); at--)
        if (token_is_any(&draft->tokens.items[at], "constexpr static_assert __shared__"))
            return true;
    return false;
}

/* `name[i]`, `std::min(i, name)` or `std::min(name, i)`: the ways in which kernels come to need a constant's
 * address. */
static bool is_addressed(const Draft *draft, size_t at) {
    const Token *name = &draft->tokens.items[at];
    const Token *call = NULL;
    if (at >= 6 && token_is(name - 1, ",") && token_is(name + 1, ")") && looks_variable(name - 2))
        call = name - 4;
    else if (at >= 4 && token_is(name + 1, ",") && looks_variable(name + 2))
        call = name - 2;
    bool is_referenced =
        call && token_is_any(call, "min max") && token_is(call + 1, "(") && token_is(call - 2, "std");
    bool is_indexed = token_is(name + 1, "[") && looks_variable(name + 2);
    return (is_referenced || is_indexed) && !is_in_constant_declaration(draft, at);
}

/* A name in a macro is used wherever the macro is. Later macros use earlier ones, so this goes backwards. */
static void add_uses_through_macros(const Draft *draft, json_t *uses) {
    const Token *tokens = draft->tokens.items;
    for (size_t i = draft->tokens.count; i-- > 0;) {
        if (!starts_directive(&tokens[i], "define"))
            continue;
        unsigned use = uses_of(uses, &tokens[i + 2]) & (NAMED_BY_HOST | NAMED_BY_DEVICE);
        for (size_t k = i + 3, end = directive_end(&draft->tokens, i); k < end; k++)
            add_use(uses, &tokens[k], use);
    }
}

static json_t *find_uses(const Draft *draft) {
    json_t *uses = json_object();
    for (size_t i = 0; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        Space space = draft->map.spaces[i];
        if (token->kind != TOKEN_IDENTIFIER || token->in_directive || space == SPACE_NONE ||
            space == SPACE_BOTH)
            continue;
        unsigned use = space == SPACE_HOST ? NAMED_BY_HOST : NAMED_BY_DEVICE;
        use |= is_called(draft, i) ? CALLED : 0;
        use |= space == SPACE_DEVICE && is_addressed(draft, i) ? ADDRESSED_BY_DEVICE : 0;
        add_use(uses, token, use);
    }
    add_uses_through_macros(draft, uses);
    for (size_t i = 0; i < draft->map.declaration_count; i++) {
        const Declaration *declaration = &draft->map.declarations[i];
        Space space = declaration->kind == DECLARED_FUNCTION ? declaration->usable_in : SPACE_NONE;
        add_use(uses, &draft->tokens.items[declaration->name],
                DECLARED | (space & SPACE_HOST ? DECLARED_FOR_HOST : 0) |
                    (space & SPACE_DEVICE ? DECLARED_FOR_DEVICE : 0));
    }
    return uses;
}

static bool is_suspect(const Declaration *declaration, const Token *name, unsigned uses) {
    if (declaration->kind == DECLARED_KERNEL)
        return uses & CALLED;
    if (declaration->kind == DECLARED_CONSTANT)
        return declaration->usable_in == SPACE_HOST && uses & ADDRESSED_BY_DEVICE;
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
    const char *name = arena_format(draft->arena, "%s%.*s", is_in_std ? "std::" : "", TEXT_ARGS(token->text));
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
        if (!is_suspect(declaration, name, uses_of(uses, name)))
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

/* nvcc checks a template's code only when something instantiates it. */
static bool is_in_unused_template(const Draft *draft, size_t at) {
    for (size_t i = 0; i < draft->map.declaration_count; i++) {
        const Declaration *function = &draft->map.declarations[i];
        if (!function->is_template || at < function->start || at > function->end)
            continue;
        for (size_t k = 0; k < draft->tokens.count; k++)
            if (k != function->name &&
                text_equals(draft->tokens.items[k].text, draft->tokens.items[function->name].text))
                return false;
        return true;
    }
    return false;
}

static void report(const Draft *draft, size_t at, const char *message, const char *hint, Findings *findings) {
    int line = draft->tokens.items[at].line;
    if (!is_in_unused_template(draft, at))
        findings_error(findings, "compile_error", line, hint, "%s", draft_quote_line(draft, line, message));
}

static void report_use(const Draft *draft, const Declaration *used, size_t at, Findings *findings) {
    const Token *token = &draft->tokens.items[at], *name = &draft->tokens.items[used->name];
    Space space = draft->map.spaces[at];
    bool is_spelled = text_equals(token->text, name->text);
    if (space == SPACE_NONE || space == SPACE_BOTH || token_is_any(token - 1, "sizeof") ||
        token_is_any(token - 2, "sizeof decltype"))
        return;

    const char *problem = NULL, *hint = NULL;
    if (used->kind == DECLARED_KERNEL) {
        problem = is_spelled && is_called(draft, at)
                      ? "a __global__ function is called without <<<grid, block>>>"
                      : NULL;
        hint = "Launch it from host code, or make it a __device__ function.";
    } else if (used->kind == DECLARED_CONSTANT) {
        problem = space == SPACE_DEVICE && is_spelled && is_addressed(draft, at)
                      ? "device code needs the address of a host constant"
                      : NULL;
        hint = "Declare it __device__ or __constant__, or use min and max without std::, which copy their "
               "arguments.";
    } else if (used->kind == DECLARED_VARIABLE) {
        problem = space == SPACE_DEVICE ? "a host variable is used in device code" : NULL;
        hint = "Pass it as an argument, or declare it __device__ or __constant__.";
    } else if (used->usable_in == SPACE_HOST) {
        problem = space == SPACE_DEVICE ? "a host function is called from device code" : NULL;
        hint = "Declare it __device__, or __host__ __device__ if both sides call it.";
    } else if (space == SPACE_HOST && (!is_spelled || is_called(draft, at))) {
        problem = "a __device__ function is called from host code";
        hint = "Declare it __host__ __device__.";
    }
    if (problem)
        report(draft, at, arena_format(draft->arena, "%s: `%.*s`", problem, TEXT_ARGS(name->text)), hint,
               findings);
}

static void report_library_name(const Draft *draft, size_t at, Findings *findings) {
    bool is_in_host = draft->map.spaces[at] == SPACE_HOST;
    report(draft, at,
           arena_format(draft->arena, "`%.*s` cannot be used in %s code",
                        TEXT_ARGS(draft->tokens.items[at].text), is_in_host ? "host" : "device"),
           is_in_host ? "Call it from a kernel." : "Write the operation out, or do it in the launcher.",
           findings);
}

void spaces_report(const Draft *draft, const Diagnostics *diagnostics, Findings *findings) {
    for (size_t i = 0; i < diagnostics->count; i++) {
        const Diagnostic *diagnostic = &diagnostics->items[i];
        size_t at = draft_token_at(draft, diagnostic->line, diagnostic->column), number = 0;
        if (diagnostic->origin != ORIGIN_SOURCE || at == draft->tokens.count)
            continue;
        if (find_mark(diagnostic, SUSPECT_MARK, draft->map.declaration_count, &number))
            report_use(draft, &draft->map.declarations[number], at, findings);
        else if (find_mark(diagnostic, MISPLACED_PREFIX, draft->tokens.count, &number))
            report_library_name(draft, number, findings);
    }
}
