#include "validator/compile/blame.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "validator/compile/headers.h"
#include "validator/compile/rewrite.h"

enum {
    MOST_ERRORS = 5,
    LONGEST_QUOTED_LINE = 160
};

typedef struct {
    const char *code; /* NULL for a gap. */
    Gap gap;
    const char *message, *hint;
} Blame;

/* A name that NVRTC does not know, and the namespace or class that it was looked for in. */
typedef struct {
    const char *name, *scope;
} UnknownName;

typedef struct {
    Arena *arena;
    const ToolkitHeaders *toolkit;
    const Draft *draft;
    const Diagnostic *error;
} Case;

const char *with_source_line(const Draft *draft, int line, const char *message) {
    Text rest = draft->source, text = {0};
    for (int i = 0; i < line; i++)
        if (!text_next_line(&rest, &text))
            return message;
    text = text_cut(text_trim(text), LONGEST_QUOTED_LINE);
    return text.size ? arena_format(draft->arena, "%s, in `%.*s`", message, TEXT_ARGS(text)) : message;
}

/* The text of the message's quotation with this number, from 0; or "". */
static const char *quoted(const Case *at, int number) {
    const char *start = at->error->message;
    for (int i = 0; i <= 2 * number; i++) {
        start = strchr(start, '"');
        if (!start++)
            return "";
    }
    return arena_string(at->arena, (Text){start, strcspn(start, "\"")});
}

static const Token *token_at_error(const Case *at) {
    const Draft *draft = at->draft;
    size_t token = at->error->origin == ORIGIN_SOURCE
                       ? draft_token_at(draft, at->error->line, at->error->column)
                       : draft->tokens.count;
    return &draft->tokens.items[token];
}

static bool find_unknown_name(const Case *at, UnknownName *unknown) {
    const Diagnostic *error = at->error;
    *unknown = (UnknownName){.name = quoted(at, 0), .scope = ""};
    if (diagnostic_says(error, "the global scope has no ") ||
        (diagnostic_says(error, "identifier \"") && diagnostic_says(error, "\" is undefined")))
        return true;
    if (diagnostic_says(error, "\" has no member ")) {
        *unknown = (UnknownName){.name = quoted(at, 1), .scope = quoted(at, 0)};
        return true;
    }
    /* These do not quote the name. */
    if (diagnostic_says(error, "name followed by \"::\" must be") ||
        diagnostic_says(error, "must be a namespace name") || diagnostic_says(error, " is not a template") ||
        diagnostic_says(error, "not a class or struct name")) {
        const Token *token = token_at_error(at), *first = at->draft->tokens.items;
        while (diagnostic_says(error, "::") && token->kind == TOKEN_IDENTIFIER && token_is(token + 1, "::") &&
               token_is_any(token, "at c10 cub cuda std torch") && token_is(token + 3, "::"))
            token += 2;
        const Token *outermost = token;
        while (outermost >= first + 2 && token_is(outermost - 1, "::") &&
               outermost[-2].kind == TOKEN_IDENTIFIER)
            outermost -= 2;
        unknown->name = arena_string(at->arena, token->text);
        unknown->scope = outermost == token ? "" : arena_string(at->arena, outermost->text);
        return token->kind == TOKEN_IDENTIFIER;
    }
    return false;
}

static bool is_within(const char *name, const char *space) {
    size_t size = strlen(space);
    return strncmp(name, space, size) == 0 && (name[size] == '\0' || name[size] == ':');
}

static bool is_torch_name(const char *name) {
    return is_within(name, "at") || is_within(name, "c10") || is_within(name, "torch") ||
           is_within(name, "caffe2") || is_within(name, "pybind11");
}

static bool is_stand_in_name(const char *name) {
    return is_within(name, "std") || is_within(name, "kassay") || is_torch_name(name);
}

static bool includes(const Draft *draft, const char *header) {
    for (size_t i = 0; i < draft->includes.count; i++)
        if (strcmp(draft->includes.items[i], header) == 0)
            return true;
    return false;
}

/* Whether one of the headers that nvcc reads for host code, and NVRTC does not, has the name outside
 * comments. */
static bool toolkit_has(const Case *at, const char *name) {
    static const char *const headers[] = {
        "cuda_runtime_api.h",   "cuda_runtime.h",     "driver_types.h", "cuda.h",
        "channel_descriptor.h", "driver_functions.h", "library_types.h"};
    if (strncasecmp(name, "cu", 2) != 0 && strncmp(name, "make_cuda", strlen("make_cuda")) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        SCOPED_ARENA(arena);
        Text text;
        Error error;
        const char *path = arena_format(&arena, "%s/%s", at->toolkit->folder, headers[i]);
        if (!file_read(&arena, path, LONGEST_TOOLKIT_HEADER, &text, &error) ||
            text_find(text, 0, name) == text.size)
            continue;
        Tokens tokens = lex(&arena, text);
        for (size_t k = 0; k < tokens.count; k++)
            if (token_is(&tokens.items[k], name))
                return true;
    }
    return false;
}

/* The lists hold words such as `index` and `BLOCK`. Alone and unqualified, those are the source's own slips.
 */
static bool is_used_as_library_name(const Case *at, const char *name) {
    const Token *token = token_at_error(at);
    if (token_is(token, name) && token_is_any(token + 1, "( ::"))
        return true;
    bool is_type = token_is(token, name) &&
                   (token[1].kind == TOKEN_IDENTIFIER || token[1].start == token->end) &&
                   (token[1].kind == TOKEN_IDENTIFIER || token_is(token + 1, "<"));
    return is_type || !token_is(token, name) || (isupper((unsigned char)name[0]) && strchr(name, '_')) ||
           text_ends_with(text_of(name), "_t") || strcmp(name, "errno") == 0;
}

static bool opens_torch_namespace(const Draft *draft) {
    for (size_t i = 2; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        if (token_is_any(token, "at c10 torch") && token_is(token - 1, "namespace"))
            return true;
    }
    return false;
}

static bool is_torch_operator(Arena *arena, const char *name) {
    Text base = text_of(name);
    base.size -= text_ends_with(base, "_out") ? strlen("_out") : text_ends_with(base, "_");
    return names_list_has("torch_operators", arena_string(arena, base));
}

static Blame gap_for(const Case *at, const UnknownName *unknown) {
    const char *scope = is_within(unknown->scope, "kassay") ? "std" : unknown->scope;
    return (Blame){.gap = GAP_FEATURE,
                   .message = arena_format(at->arena, "kassay has no stand-in for `%s%s%s`", scope,
                                           *scope ? "::" : "", unknown->name)};
}

static bool is_real_name(const Case *at, const UnknownName *unknown) {
    const char *name = unknown->name, *scope = unknown->scope;
    if (patterns_match(headers_table("features"), name) || is_within(scope, "pybind11") ||
        toolkit_has(at, name))
        return true;
    if (*scope)
        return is_stand_in_name(scope) && ((!is_torch_name(scope) && names_list_has("standard", name)) ||
                                           (!is_within(scope, "std") && names_list_has("torch", name)));
    bool may_be_torch =
        opens_torch_namespace(at->draft) || isupper((unsigned char)name[0]) || strstr(name, "Atomic");
    return is_used_as_library_name(at, name) &&
           (names_list_has("standard", name) || (may_be_torch && names_list_has("torch", name)));
}

static Blame blame_unknown_name(const Case *at, const UnknownName *unknown) {
    const char *name = unknown->name, *scope = unknown->scope;
    Blame blame = {.code = "compile_error", .message = at->error->message};
    Text outermost = text_slice(text_of(scope), 0, strcspn(scope, ":"));
    const char *library = headers_look_up("libraries", arena_string(at->arena, outermost));
    library = library ? library : headers_look_up("libraries", name);
    bool may_be_operator = is_torch_name(scope) ||
                           (!*scope && opens_torch_namespace(at->draft) && is_used_as_library_name(at, name));
    if (!library && may_be_operator && is_torch_operator(at->arena, name))
        library = "PyTorch's operators";
    if (library)
        return (Blame){.gap = GAP_LIBRARY,
                       .hint = "Do the work in kernels of your own.",
                       .message = arena_format(at->arena, "`%s` belongs to %s, which kassay does not run",
                                               name, library)};

    const char *header = headers_look_up("declared_by", name);
    if (header && !includes(at->draft, header) && !diagnostic_says(at->error, "class \"")) {
        blame.hint = arena_format(at->arena, "Add #include <%s>.", header);
        return blame;
    }
    if (strcmp(scope, "std") == 0 && patterns_match(headers_table("not_in_std"), name)) {
        blame.hint =
            arena_format(at->arena, "Call %s without std::, which older standard libraries refuse.", name);
        return blame;
    }
    if ((strcmp(scope, "at") == 0 || strcmp(scope, "c10") == 0) &&
        patterns_match(headers_table("only_in_torch"), name)) {
        blame.hint = arena_format(at->arena, "Write torch::%s.", name);
        return blame;
    }
    if (patterns_match(headers_table("removed"), name))
        return (Blame){
            .code = "removed_api",
            .message = arena_format(at->arena, "current CUDA has no %s", name),
            .hint = arena_format(at->arena, "Use %s_sync, with a mask of the lanes that take part.", name)};
    return is_real_name(at, unknown) ? gap_for(at, unknown) : blame;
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
    size_t token = (size_t)(token_at_error(at) - draft->tokens.items);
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

/* GCC's extensions, which nvcc has and NVRTC lacks, and the host code that no rewrite covers. */
static bool is_limit_of_dialect(const Case *at) {
    static const char *const phrases[] = {"<typeinfo> must be included", "pointer to a complete object type",
                                          "Broken module"};
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (diagnostic_says(at->error, phrases[i]))
            return true;
    const Token *token = token_at_error(at);
    if (token->kind == TOKEN_END || token < at->draft->tokens.items + 2)
        return false;
    bool is_compound_literal = token_is(token, "{") && token_is(token - 1, ")") &&
                               diagnostic_says(at->error, "expected an expression");
    bool is_statement_expression = token_is(token, "{") && token_is(token - 1, "(");
    bool lacks_middle_operand = token_is(token, ":") && token_is(token - 1, "?");
    bool is_empty_array = token_is(token, "0") && token_is(token - 1, "[");
    const char *replacement = at->draft->replacements[token - at->draft->tokens.items];
    bool is_rewritten =
        replacement && strstr(replacement, "__KASSAY_") && !strstr(replacement, "__KASSAY_THROW");
    return is_compound_literal || is_statement_expression || lacks_middle_operand || is_empty_array ||
           is_rewritten || token_is(token, "...") || text_starts_with(token->text, "PRI");
}

/* A stand-in has fewer overloads and operators than the real class or function. */
static bool misses_stand_in_overload(const Case *at) {
    const Diagnostic *error = at->error;
    if (diagnostic_says(error, "no instance of ")) {
        const char *function = quoted(at, 0);
        bool is_exact = strcmp(function, "std::min") == 0 || strcmp(function, "std::max") == 0 ||
                        strcmp(function, "std::clamp") == 0;
        return is_stand_in_name(function) && !is_exact;
    }
    if (diagnostic_says(error, "arguments for class template") ||
        diagnostic_says(error, "arguments for alias template"))
        return is_stand_in_name(quoted(at, 0));
    const char *operands = strstr(error->message, "operand types are");
    if (operands)
        return strstr(operands, "std::") || strstr(operands, "at::") || strstr(operands, "c10::") ||
               strstr(operands, "torch::") || strstr(operands, "kassay::");
    if (diagnostic_says(error, "no suitable ") || diagnostic_says(error, "more than one "))
        return (is_stand_in_name(quoted(at, 0)) || diagnostic_says(error, "initializer list")) &&
               is_stand_in_name(quoted(at, 1));
    return false;
}

static Blame blame_error(const Case *at) {
    const Diagnostic *error = at->error;
    const char *include = computed_include_of(at->arena, error);
    bool is_unreadable = diagnostic_says(error, "open source file");
    if ((include && header_name_escapes(include)) || (is_unreadable && header_name_escapes(quoted(at, 0))))
        return (Blame){.code = "forbidden_api"};

    Blame gap = {.gap = GAP_FEATURE,
                 .message = arena_format(at->arena, "kassay cannot compile this, though nvcc may: %s",
                                         error->message)};
    if (is_unreadable && error->origin != ORIGIN_SOURCE)
        return gap_for(at, &(UnknownName){.name = quoted(at, 0), .scope = ""});
    if (is_unreadable)
        return (Blame){.code = "compile_error",
                       .message = arena_format(at->arena, "there is no header \"%s\"", quoted(at, 0)),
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
    UnknownName unknown;
    if (find_unknown_name(at, &unknown))
        return blame_unknown_name(at, &unknown);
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

/* The first error decides, because later ones may only follow from it. */
bool blame_errors(const ToolkitHeaders *toolkit, const Draft *draft, const Diagnostics *diagnostics,
                  Findings *findings) {
    const Diagnostic *first = first_error(diagnostics), *end = diagnostics->items + diagnostics->count;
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
