/* Rewrites that need to know types, and so wait for NVRTC to point at the place. A failed compile stops after
 * the front end, so the second try costs little. */
#include "validator/compile/rewrite.h"

#include <string.h>

#include "base/buffer.h"
#include "validator/compile/headers.h"

/* Tokens [first, end), where `end` is the semicolon. */
typedef struct {
    size_t first, end;
} Statement;

/* The first of `stops` at or after `at` that is outside brackets and template arguments; else `end`. */
static size_t find_outside_brackets(const Tokens *tokens, size_t at, size_t end, const char *stops) {
    while (at < end && !token_is_any(&tokens->items[at], stops)) {
        if (token_is_any(&tokens->items[at], "( [ {"))
            at = tokens_closing(tokens, at) + 1;
        else
            at =
                tokens->items[at].kind == TOKEN_IDENTIFIER ? skip_template_arguments(tokens, at + 1) : at + 1;
    }
    return at < end ? at : end;
}

/* False when a directive interrupts the statement, or it was repaired before. */
static bool find_statement(const Draft *draft, size_t at, Statement *statement) {
    const Token *tokens = draft->tokens.items;
    size_t first = at;
    while (first > 0 && !tokens[first - 1].in_directive && !token_is_any(&tokens[first - 1], "; { } :"))
        first--;
    size_t end = find_outside_brackets(&draft->tokens, first, draft->tokens.count, ";");
    for (size_t i = first; i < end; i++)
        if (tokens[i].in_directive)
            return false;
    *statement = (Statement){first, end};
    return at < end && end < draft->tokens.count && !draft->replacements[end];
}

/* The name in a declarator, or `end` when it is not a plain one. */
static size_t find_declared_name(const Tokens *tokens, size_t at, size_t end) {
    size_t stop = find_outside_brackets(tokens, at, end, "= , ( [ {");
    while (stop > at && stop < end &&
           token_is_any(&tokens->items[stop - 1], "decltype alignas __attribute__"))
        stop = find_outside_brackets(tokens, tokens_closing(tokens, stop) + 1, end, "= , ( [ {");
    bool is_plain = stop > at && tokens->items[stop - 1].kind == TOKEN_IDENTIFIER &&
                    !(stop > at + 1 && token_is(&tokens->items[stop - 2], "::"));
    return is_plain ? stop - 1 : end;
}

/* The type that a declaration starts with, less its storage class; NULL when it belongs to the device. */
static const char *host_type_of(const Draft *draft, size_t first, size_t end) {
    SCOPED_BUFFER(type);
    for (size_t i = first; i < end; i++) {
        if (draft->map.is_space_mark[i] || token_is(&draft->tokens.items[i], "template"))
            return NULL;
        if (!token_is_any(&draft->tokens.items[i], "static inline extern thread_local"))
            buffer_format(&type, "%s ", draft_spelling(draft, i));
    }
    return type.size ? arena_string(draft->arena, buffer_text(&type)) : NULL;
}

static bool repair_dynamic_initialiser(Draft *draft, size_t at) {
    const Tokens *tokens = &draft->tokens;
    Statement statement;
    if (!find_statement(draft, at, &statement))
        return false;
    size_t declarator = find_declared_name(tokens, statement.first, statement.end);
    while (declarator > statement.first && token_is_any(&tokens->items[declarator - 1], "* &"))
        declarator--;
    const char *type = host_type_of(draft, statement.first, declarator);
    if (!type || declarator == statement.end)
        return false;

    SCOPED_BUFFER(text);
    int global_count = draft->dynamic_global_count;
    while (declarator < statement.end) {
        size_t end = find_outside_brackets(tokens, declarator, statement.end, ",");
        size_t name = find_declared_name(tokens, declarator, end);
        if (name == end || token_is(&tokens->items[name - 1], "&"))
            return false;
        if (draft->map.spaces[at] == SPACE_NONE)
            buffer_format(&text, "__KASSAY_GLOBAL(%d, ", global_count++);
        else
            buffer_append_string(&text, "__KASSAY_STATIC(");
        buffer_format(&text, "%s, %s%s) ", draft_spelling(draft, name), type,
                      draft_join(draft, declarator, end));
        declarator = end + 1;
    }
    draft->dynamic_global_count = global_count;
    draft_replace(draft, statement.first, statement.end + 1, arena_string(draft->arena, buffer_text(&text)));
    return true;
}

/* `TYPE name[count];` */
static bool repair_variable_length_array(Draft *draft, size_t at) {
    Statement statement;
    if (draft->map.spaces[at] != SPACE_HOST || !find_statement(draft, at, &statement))
        return false;
    size_t name = find_declared_name(&draft->tokens, statement.first, statement.end);
    if (name + 1 >= at || !token_is(&draft->tokens.items[name + 1], "[") ||
        tokens_closing(&draft->tokens, name + 1) + 1 != statement.end ||
        token_is(&draft->tokens.items[statement.first], "static"))
        return false;
    const char *type = host_type_of(draft, statement.first, name);
    if (type)
        draft_replace(draft, statement.first, statement.end + 1,
                      arena_format(draft->arena, "__KASSAY_ARRAY(%s, (%s), %s)", draft_spelling(draft, name),
                                   draft_join(draft, name + 2, statement.end - 1), type));
    return type != NULL;
}

/* Where the name of the kernel that is launched at `chevrons` starts. */
static size_t start_of_kernel(const Tokens *tokens, size_t chevrons) {
    size_t at = chevrons;
    for (long depth = 0; at > 0 && !token_is_any(&tokens->items[at - 1], "; { }");) {
        const Token *token = &tokens->items[--at];
        depth += token_is_any(token, "> >> ) ]") ? (long)token->text.size : -token_is_any(token, "< ( [");
        bool is_qualified = at > 0 && token_is_any(token - 1, ":: . ->");
        if (depth <= 0 && !is_qualified && (token->kind == TOKEN_IDENTIFIER || token_is(token, "(")))
            break;
    }
    return at;
}

/* The launch on the error's line; or, when that line only names a macro, each launch in a macro. */
static bool repair_launches(Draft *draft, size_t at) {
    const Tokens *tokens = &draft->tokens;
    size_t first = at;
    while (first > 0 && !token_is(&tokens->items[first - 1], ";") && !tokens->items[first - 1].in_directive)
        first--;
    while (first < tokens->count && !token_is_any(&tokens->items[first], "<<< ;"))
        first++;
    bool is_in_macro = !token_is(&tokens->items[first], "<<<");
    bool changed = false;
    for (size_t i = is_in_macro ? 0 : first; i <= (is_in_macro ? at : first); i++) {
        if (!token_is(&tokens->items[i], "<<<") || tokens->items[i].in_directive != is_in_macro ||
            draft->replacements[i])
            continue;
        size_t close = tokens_closing(tokens, i);
        if (close == tokens->count)
            break;
        draft_insert_before(draft, start_of_kernel(tokens, i), "__kassay_launch(");
        draft_replace(draft, i, i + 1, ",");
        draft_replace(draft, close, close + 1, ")");
        changed = true;
    }
    return changed;
}

const char *computed_include_of(Arena *arena, const Diagnostic *diagnostic) {
    const char *report = strstr(diagnostic->message, "computed include: ");
    if (!report)
        return NULL;
    report += strlen("computed include: ");
    report += strspn(report, "\\\"< ");
    return arena_string(arena, (Text){report, strcspn(report, "\\\"> \n")});
}

static bool repair_computed_include(Draft *draft, size_t at, const char *name) {
    while (at > 0 && draft->tokens.items[at].in_directive && !draft->tokens.items[at].starts_directive)
        at--;
    if (header_name_escapes(name) || !draft->tokens.items[at].starts_directive)
        return false;
    draft_replace(draft, at, at + 1, arena_format(draft->arena, "#include <%s>", name));
    strings_add(draft->arena, &draft->includes, name);
    return true;
}

static bool repair_one(Draft *draft, const Diagnostic *diagnostic) {
    size_t at = draft_token_at(draft, diagnostic->line, diagnostic->column);
    if (at == draft->tokens.count)
        return false;
    const char *include = computed_include_of(draft->arena, diagnostic);
    if (include)
        return repair_computed_include(draft, at, include);
    if (draft->map.spaces[at] == SPACE_DEVICE)
        return false;
    if (diagnostic_says(diagnostic, "dynamic initialization is not supported"))
        return repair_dynamic_initialiser(draft, at);
    if (diagnostic_says(diagnostic, "to a device-side kernel launch"))
        return repair_launches(draft, at);
    if (diagnostic_says(diagnostic, "expression must have a constant value"))
        return repair_variable_length_array(draft, at);
    return false;
}

bool repair_source(Draft *draft, const Diagnostics *diagnostics) {
    bool changed = false;
    for (size_t i = 0; i < diagnostics->count; i++)
        if (diagnostics->items[i].is_error && diagnostics->items[i].origin == ORIGIN_SOURCE)
            changed |= repair_one(draft, &diagnostics->items[i]);
    return changed;
}
