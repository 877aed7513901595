#include "validator/compile/blame.h"

#include <string.h>

#include "validator/compile/blame_case.h"
#include "validator/compile/macros.h"
#include "validator/compile/rewrite.h"

enum {
    MOST_ERRORS = 5,
    MOST_SUSPECTS = 2000, /* Tokens of one line or macro, each of which is looked up in lists. */
    LONGEST_QUOTED_LINE = 160
};

const char *with_source_line(const Draft *draft, int line, const char *message) {
    Text rest = draft->source, text = {0};
    for (int i = 0; i < line; i++)
        if (!text_next_line(&rest, &text))
            return message;
    text = text_cut(text_trim(text), LONGEST_QUOTED_LINE);
    return text.size ? arena_format(draft->arena, "%s, in `%.*s`", message, TEXT_ARGS(text)) : message;
}

const char *case_quotation(const Case *at, int number) {
    const char *start = at->error->message;
    for (int i = 0; i <= 2 * number; i++) {
        start = strchr(start, '"');
        if (!start++)
            return "";
    }
    return arena_string(at->arena, (Text){start, strcspn(start, "\"")});
}

const Token *case_token(const Case *at) {
    const Draft *draft = at->draft;
    size_t token = at->error->origin == ORIGIN_SOURCE
                       ? draft_token_at(draft, at->error->line, at->error->column)
                       : draft->tokens.count;
    return &draft->tokens.items[token];
}

/* What NVRTC refuses in device code, where host code may have it. */
static bool is_limit_of_device_code(const Case *at) {
    static const char *const phrases[] = {"dynamic initialization is not supported",
                                          "device-side kernel launch",
                                          "device code",
                                          "JIT mode",
                                          "NVRTC",
                                          "__kassay_launch",
                                          "a __device__ function",
                                          "__device__/__global__ function",
                                          "initializer_list<T>\" is not"};
    const Draft *draft = at->draft;
    size_t token = (size_t)(case_token(at) - draft->tokens.items);
    for (size_t i = token; i-- > 0 && draft->tokens.items[i].line == at->error->line;)
        if (draft->map.is_space_mark[i] && draft->map.spaces[i] == SPACE_NONE)
            return false;
    if (draft->map.spaces[token] == SPACE_DEVICE)
        return diagnostic_says(at->error, "NVRTC") || diagnostic_says(at->error, "device-side kernel launch");
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (diagnostic_says(at->error, phrases[i]))
            return true;
    /* An array of variable length that could not be repaired. */
    return draft->map.spaces[token] == SPACE_HOST && token > 0 &&
           token_is(&draft->tokens.items[token - 1], "[") &&
           diagnostic_says(at->error, "expression must have a constant value");
}

/* The brace of a statement expression, or the colon of `a ?: b`. The token is not the source's first. */
static bool is_extension_of_expressions(const Tokens *tokens, const Token *token) {
    if (!token_is(token, "{") || !token_is(token - 1, "("))
        return token_is(token, ":") && token_is(token - 1, "?");
    /* A list, as in `zeros({m, n})`, ends with a value. */
    size_t close = tokens_closing(tokens, (size_t)(token - tokens->items));
    return token_is_any(&tokens->items[close - 1], "; }");
}

/* GCC's extensions, which nvcc has and NVRTC lacks, and the host code that no rewrite covers. */
static bool is_limit_of_dialect(const Case *at) {
    static const char *const phrases[] = {"<typeinfo> must be included", "pointer to a complete object type",
                                          "Broken module"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (diagnostic_says(at->error, phrases[i]))
            return true;
    const Token *token = case_token(at);
    if (token->kind == TOKEN_END || token < at->draft->tokens.items + 2)
        return false;
    bool is_compound_literal = token_is(token, "{") && token_is(token - 1, ")") &&
                               diagnostic_says(at->error, "expected an expression");
    bool is_empty_array = token_is(token, "0") && token_is(token - 1, "[");
    const char *replacement = at->draft->replacements[token - at->draft->tokens.items];
    bool is_rewritten =
        replacement && strstr(replacement, "__KASSAY_") && !strstr(replacement, "__KASSAY_THROW");
    return is_compound_literal || is_extension_of_expressions(&at->draft->tokens, token) || is_empty_array ||
           is_rewritten || token_is(token, "...") || text_starts_with(token->text, "PRI");
}

/* A stand-in has fewer overloads and operators than the real class or function. */
static bool misses_stand_in_overload(const Case *at) {
    const Diagnostic *error = at->error;
    if (diagnostic_says(error, "no instance of ")) {
        const char *function = case_quotation(at, 0);
        bool is_exact = strcmp(function, "std::min") == 0 || strcmp(function, "std::max") == 0 ||
                        strcmp(function, "std::clamp") == 0;
        return is_stand_in_name(function) && !is_exact;
    }
    if (diagnostic_says(error, "arguments for class template") ||
        diagnostic_says(error, "arguments for alias template"))
        return is_stand_in_name(case_quotation(at, 0));
    const char *operands = strstr(error->message, "operand types are");
    if (operands)
        return strstr(operands, "std::") || strstr(operands, "at::") || strstr(operands, "c10::") ||
               strstr(operands, "torch::") || strstr(operands, "kassay::");
    if (diagnostic_says(error, "no suitable ") || diagnostic_says(error, "more than one "))
        return (is_stand_in_name(case_quotation(at, 0)) || diagnostic_says(error, "initializer list")) &&
               is_stand_in_name(case_quotation(at, 1));
    return false;
}

/* Whether a token, which is not the source's first, is a limit of ours that gives this error. */
static bool explains_error(const Case *at, const Token *token) {
    if (diagnostic_says(at->error, "expected an expression"))
        return is_extension_of_expressions(&at->draft->tokens, token);
    if (diagnostic_says(at->error, "name followed by \"::\""))
        return is_unserved_scope(at, token);
    if (diagnostic_says(at->error, "expected a \":\""))
        return token_is(token, "...");
    /* An array of variable length. */
    return diagnostic_says(at->error, "expression must have a constant value") && token_is(token, "[") &&
           at->draft->map.spaces[case_token(at) - at->draft->tokens.items] == SPACE_HOST;
}

/* The error's place may be only the name of a macro, and then anything in it may be the cause. */
static bool is_limit_within_macro(const Case *at) {
    TokenList contents = macro_contents(at->draft, case_token(at));
    for (size_t i = 0; i < contents.count && i < MOST_SUSPECTS; i++)
        if (explains_error(at, contents.items[i]))
            return true;
    return false;
}

/* An unknown macro, as in `TORCH_API void f()`, can give any error on its line. */
static const Token *unknown_macro_on_line(const Case *at) {
    const Tokens *tokens = &at->draft->tokens;
    size_t first =
        at->error->origin == ORIGIN_SOURCE ? draft_token_at(at->draft, at->error->line, -1) : tokens->count;
    for (size_t i = first; i < tokens->count && i < first + MOST_SUSPECTS; i++)
        if (tokens->items[i].line == at->error->line && macro_lacks_stand_in(at->draft, &tokens->items[i]))
            return &tokens->items[i];
    return NULL;
}

static Blame blame_error(const Case *at) {
    const Diagnostic *error = at->error;
    const char *include = computed_include_of(at->arena, error);
    bool is_unreadable = diagnostic_says(error, "open source file");
    if ((include && header_name_escapes(include)) ||
        (is_unreadable && header_name_escapes(case_quotation(at, 0))))
        return (Blame){.code = "forbidden_api"};

    Blame gap = {.gap = GAP_FEATURE,
                 .message = arena_format(at->arena, "kassay cannot compile this, though nvcc may: %s",
                                         error->message)};
    if (is_unreadable && error->origin != ORIGIN_SOURCE)
        return blame_lack_of_stand_in(at, "", case_quotation(at, 0));
    if (is_unreadable)
        return (Blame){.code = "compile_error",
                       .message = arena_format(at->arena, "there is no header \"%s\"", case_quotation(at, 0)),
                       .hint = "The source must stand alone, with only standard and CUDA headers."};
    if (error->is_from_entry)
        return (Blame){.code = "wrong_signature",
                       .hint = "Declare the entry with the task's parameters, in their order.",
                       .message =
                           arena_format(at->arena, "the entry cannot be called with the task's arguments: %s",
                                        error->message)};

    bool is_assertion = diagnostic_says(error, "static assertion failed");
    if ((error->origin == ORIGIN_STAND_IN || (error->origin == ORIGIN_TOOLKIT && error->line == 0)) &&
        !is_assertion)
        return gap;
    const Token *macro = unknown_macro_on_line(at);
    if (macro)
        return blame_lack_of_stand_in(at, "", arena_string(at->arena, macro->text));
    if (is_limit_within_macro(at))
        return gap;
    Blame for_name;
    if (blame_unknown_name(at, &for_name))
        return for_name;
    if (is_limit_of_device_code(at) || is_limit_of_dialect(at) || misses_stand_in_overload(at))
        return gap;
    return (Blame){.code = "compile_error", .message = error->message};
}

/* Errors in the source come first, since one of them can cause errors in the entry. */
static const Diagnostic *first_error(const Diagnostics *diagnostics) {
    const Diagnostic *first = NULL;
    for (size_t i = 0; i < diagnostics->count; i++) {
        const Diagnostic *diagnostic = &diagnostics->items[i];
        if (diagnostic->is_error && (!first || (first->is_from_entry && !diagnostic->is_from_entry)))
            first = diagnostic;
    }
    return first;
}

/* NVRTC reports a call's arguments before its unknown name. If that name is a macro's, such as a loop that
 * declares its argument, the arguments are not at fault. */
static const Diagnostic *unknown_callee_around(const Draft *draft, const Diagnostic *error,
                                               const Diagnostic *end) {
    size_t inner = error->origin == ORIGIN_SOURCE ? draft_token_at(draft, error->line, error->column) : 0;
    for (const Diagnostic *later = error + 1; later < end; later++) {
        if (!later->is_error || later->origin != ORIGIN_SOURCE || !diagnostic_says(later, "\" is undefined"))
            continue;
        size_t name = draft_token_at(draft, later->line, later->column);
        if (name < inner && token_is(&draft->tokens.items[name + 1], "(") &&
            tokens_closing(&draft->tokens, name + 1) > inner)
            return later;
    }
    return NULL;
}

/* The first error decides, because later ones may only follow from it. */
bool blame_errors(const ToolkitHeaders *toolkit, const Draft *draft, const Diagnostics *diagnostics,
                  Findings *findings) {
    const Diagnostic *first = first_error(diagnostics), *end = diagnostics->items + diagnostics->count;
    const Diagnostic *callee = first ? unknown_callee_around(draft, first, end) : NULL;
    first = callee ? callee : first;
    int examined = 0;
    for (const Diagnostic *error = first; error && error < end && examined < MOST_ERRORS; error++) {
        if (!error->is_error || (error != first && error->is_from_entry))
            continue;
        examined++;
        Blame blame = blame_error(&(Case){draft->arena, toolkit, draft, error});
        if (!blame.code) {
            if (error == first)
                findings_unsupported(findings, blame.gap, error->line, blame.hint, "%s", blame.message);
            break;
        }
        if (strcmp(blame.code, "forbidden_api") == 0) {
            report_escaping_include(findings, error->line);
            break;
        }
        findings_error(findings, blame.code, error->line, blame.hint, "%s",
                       with_source_line(draft, error->line, blame.message));
    }
    return first != NULL;
}
