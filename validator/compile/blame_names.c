/* Tells a name that a response invented from one that a real library has and a stand-in lacks. */
#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "validator/compile/blame_case.h"

static const char served_namespaces[] = "at c10 cub cuda std torch";

/* A name that NVRTC does not know, and the namespace or class that it was looked for in. */
typedef struct {
    const char *name, *scope;
} UnknownName;

/* The `a` of `a::b::c`, from any of the three. */
static const Token *outermost_scope(const Draft *draft, const Token *name) {
    while (name >= draft->tokens.items + 2 && token_is(name - 1, "::") && name[-2].kind == TOKEN_IDENTIFIER)
        name -= 2;
    return name;
}

static bool find_unknown_name(const Case *at, UnknownName *unknown) {
    const Diagnostic *error = at->error;
    *unknown = (UnknownName){.name = case_quotation(at, 0), .scope = ""};
    if (diagnostic_says(error, "the global scope has no ") ||
        (diagnostic_says(error, "identifier \"") && diagnostic_says(error, "\" is undefined")))
        return true;
    if (diagnostic_says(error, "\" has no member ")) {
        *unknown = (UnknownName){.name = case_quotation(at, 1), .scope = case_quotation(at, 0)};
        return true;
    }
    /* These do not quote the name. */
    if (diagnostic_says(error, "name followed by \"::\" must be") ||
        diagnostic_says(error, "must be a namespace name") || diagnostic_says(error, " is not a template") ||
        diagnostic_says(error, "not a class or struct name")) {
        const Token *token = case_token(at);
        while (diagnostic_says(error, "::") && token->kind == TOKEN_IDENTIFIER && token_is(token + 1, "::") &&
               token_is_any(token, served_namespaces) && token_is(token + 3, "::"))
            token += 2;
        const Token *outermost = outermost_scope(at->draft, token);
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

bool is_stand_in_name(const char *name) {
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
    const Token *token = case_token(at);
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

Blame blame_lack_of_stand_in(const Case *at, const char *scope, const char *name) {
    scope = is_within(scope, "kassay") ? "std" : scope;
    return (Blame){.gap = GAP_FEATURE,
                   .message = arena_format(at->arena, "kassay has no stand-in for `%s%s%s`", scope,
                                           *scope ? "::" : "", name)};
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

static Blame blame_name(const Case *at, const UnknownName *unknown) {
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
    return is_real_name(at, unknown) ? blame_lack_of_stand_in(at, scope, name) : blame;
}

bool blame_unknown_name(const Case *at, Blame *blame) {
    UnknownName unknown;
    if (!find_unknown_name(at, &unknown))
        return false;
    *blame = blame_name(at, &unknown);
    return true;
}

bool is_unserved_scope(const Case *at, const Token *token) {
    if (token->kind != TOKEN_IDENTIFIER || !token_is(token + 1, "::") ||
        token_is_any(token, served_namespaces))
        return false;
    const char *name = arena_string(at->arena, token->text);
    const Token *outermost = outermost_scope(at->draft, token);
    UnknownName unknown = {name, arena_string(at->arena, outermost->text)};
    return outermost == token ? headers_look_up("libraries", name) != NULL : is_real_name(at, &unknown);
}
