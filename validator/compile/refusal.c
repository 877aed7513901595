#include "validator/compile/refusal.h"

#include <string.h>

#include "validator/compile/diagnostics.h"
#include "validator/compile/headers.h"

enum {
    MOST_ERRORS = 5
};

/* The text within a message's pair of quotes, counted from 0. */
static const char *quotation(Arena *arena, const Diagnostic *error, int number) {
    const char *start = error->message;
    for (int i = 0; i <= 2 * number; i++) {
        start = strchr(start, '"');
        if (!start++)
            return "";
    }
    return arena_string(arena, (Text){start, strcspn(start, "\"")});
}

/* The name that an error misses, or NULL. `scope` is where it was looked for, or "". */
static const char *unknown_name(Arena *arena, const Diagnostic *error, const char **scope) {
    bool is_member = diagnostic_says(error, "\" has no member ");
    *scope = is_member ? quotation(arena, error, 0) : "";
    if (is_member || diagnostic_says(error, "\" is undefined") ||
        diagnostic_says(error, "global scope has no"))
        return quotation(arena, error, is_member);
    return NULL;
}

static bool includes(const Draft *draft, const char *header) {
    for (size_t i = 0; i < draft->includes.count; i++)
        if (strcmp(draft->includes.items[i], header) == 0)
            return true;
    return false;
}

static const char *hint_for(const Draft *draft, const Diagnostic *error) {
    const char *scope, *name = unknown_name(draft->arena, error, &scope);
    if (name == NULL || diagnostic_says(error, "class \""))
        return NULL;
    const char *header = headers_look_up("declared_by", name);
    if (header && !includes(draft, header))
        return arena_format(draft->arena, "Add #include <%s>.", header);
    if (strcmp(scope, "std") == 0 && patterns_match(headers_table("not_in_std"), name))
        return arena_format(draft->arena, "Call %s without std::, which older standard libraries refuse.",
                            name);
    if (word_is_any(text_of(scope), "at c10") && patterns_match(headers_table("only_in_torch"), name))
        return arena_format(draft->arena, "Write torch::%s.", name);
    return NULL;
}

/* Whether the source opens one of PyTorch's namespaces, or uses the name as a function, a type or a scope. */
static bool may_be_from_header(const Draft *draft, const char *name) {
    const Tokens *tokens = &draft->tokens;
    for (const Token *token = tokens->items; token < tokens->items + tokens->count; token++) {
        if (token_is(token, "namespace") && token_is_any(token + 1, "at c10 torch"))
            return true;
        bool is_member = token > tokens->items && token_is_any(token - 1, ". ->");
        if (token_is(token, name) && !is_member &&
            (token_is_any(token + 1, "( ::") || token[1].kind == TOKEN_IDENTIFIER))
            return true;
    }
    return patterns_match(headers_table("torch_macros"), name);
}

static bool defines(const Tokens *tokens, const char *macro) {
    for (size_t i = 2; i < tokens->count; i++)
        if (token_is(&tokens->items[i], macro) && starts_directive(&tokens->items[i - 2], "define"))
            return true;
    return false;
}

/* A macro that is not defined can give any error in what follows it. */
static const char *unknown_macro_before(const Draft *draft, int line) {
    const Tokens *tokens = &draft->tokens;
    for (const Token *token = tokens->items; token < tokens->items + tokens->count && token->line <= line;
         token++) {
        const char *name = arena_string(draft->arena, token->text);
        if (token->kind == TOKEN_IDENTIFIER && patterns_match(headers_table("torch_macros"), name) &&
            !headers_define(name) && !defines(tokens, name))
            return name;
    }
    return NULL;
}

static bool speaks_of_torch(const Diagnostic *error) {
    static const char *const marks[] = {"at::",
                                        "c10::",
                                        "torch::",
                                        "kassay::",
                                        "pybind11",
                                        "\"at\"",
                                        "\"c10\"",
                                        "\"torch\"",
                                        "name followed by \"::\"",
                                        "is not a template"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (diagnostic_says(error, marks[i]))
            return true;
    return false;
}

/* The real headers take ten times as long, so they are asked only about errors that they could change. */
static Doubt doubt_about(const Draft *draft, const Diagnostic *error) {
    const char *macro = unknown_macro_before(draft, error->line);
    if (macro)
        return (Doubt){true, macro};
    if (hint_for(draft, error) || diagnostic_says(error, "static assertion failed"))
        return (Doubt){0};
    const char *scope, *name = unknown_name(draft->arena, error, &scope);
    if (name && !scope[0])
        return (Doubt){may_be_from_header(draft, name), name};
    if (name)
        return (Doubt){speaks_of_torch(error) || strcmp(scope, "std") == 0, name};
    bool is_tensor_as_pointer = diagnostic_says(error, "at::Tensor\" to \"") && diagnostic_says(error, "*");
    return (Doubt){.is_raised =
                       error->origin == ORIGIN_STAND_IN || (speaks_of_torch(error) && !is_tensor_as_pointer)};
}

/* A header that this machine lacks is no fault of the source's. */
static bool report_missing_header(const Draft *draft, const Toolkit *toolkit, const Diagnostic *error,
                                  Findings *findings) {
    if (!diagnostic_says(error, ": No such file or directory") &&
        !diagnostic_says(error, ": Permission denied"))
        return false;
    const char *name = arena_string(draft->arena, (Text){error->message, strcspn(error->message, ":")});
    const char *library = headers_look_up("libraries", name);
    bool is_cutlass = library && strcmp(library, "CUTLASS") == 0;
    if (is_cutlass && !toolkit->cutlass[0])
        findings_unsupported(findings, GAP_TOOLCHAIN, error->line, HINT_FOR_TOOLCHAIN, "CUTLASS is missing");
    else if (library && !is_cutlass)
        findings_unsupported(findings, GAP_LIBRARY, error->line, "Do the work in kernels of your own.",
                             "%s belongs to %s, which is not installed", name, library);
    else
        findings_error(findings, "compile_error", error->line,
                       "The source must stand alone, with only standard and CUDA headers.",
                       "there is no header \"%s\"", name);
    return true;
}

static void report_error(const Draft *draft, const Diagnostic *error, Findings *findings) {
    const char *scope, *name = unknown_name(draft->arena, error, &scope);
    if (error->is_from_entry)
        findings_error(findings, "wrong_signature", error->line,
                       "Declare the entry with the task's parameters, in their order.",
                       "the entry cannot be called with the task's arguments: %s", error->message);
    else if (name && patterns_match(headers_table("removed"), name))
        findings_error(
            findings, "removed_api", error->line,
            arena_format(draft->arena, "Use %s_sync, with a mask of the lanes that take part.", name),
            "current CUDA has no %s", name);
    else
        findings_error(findings, "compile_error", error->line, hint_for(draft, error), "%s",
                       draft_quote_line(draft, error->line, error->message));
}

static bool ran_out(Text log) {
    static const char *const signs[] = {"out of memory",     "memory exhausted", "bad_alloc",
                                        "CPU time limit",    "File size limit",  "Killed\n",
                                        "died due to signal"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (text_find(log, 0, signs[i]) < log.size)
            return true;
    return false;
}

Doubt report_refusal(const Draft *draft, const Unit *unit, const Toolkit *toolkit, Text log,
                     Findings *findings) {
    Diagnostics diagnostics = diagnostics_parse(draft->arena, log);
    const Diagnostic *first = diagnostics_first_error(&diagnostics);
    if ((first == NULL || first->origin == ORIGIN_NONE || diagnostic_says(first, "out of memory")) &&
        ran_out(log)) {
        findings_unsupported(findings, GAP_LIMIT, 0, "Use fewer templates and macros.",
                             "nvcc needs more than its limit of memory or time");
        return (Doubt){0};
    }
    if (first == NULL || report_missing_header(draft, toolkit, first, findings))
        return (Doubt){0};
    int reported = 0;
    for (const Diagnostic *error = first;
         error < diagnostics.items + diagnostics.count && reported < MOST_ERRORS; error++)
        if (error->is_error && (error == first || !error->is_from_entry)) {
            report_error(draft, error, findings);
            reported++;
        }
    return unit->is_extension && !first->is_from_entry ? doubt_about(draft, first) : (Doubt){0};
}
