#include "validator/compile/rewrite.h"

#include "validator/compile/headers.h"

void report_escaping_include(Findings *findings, int line) {
    findings_error(findings, "forbidden_api", line,
                   "Include only standard and CUDA headers, by their usual names.",
                   "a header is named by an absolute or escaping path");
}

/* No directive that names a file reaches NVRTC unless the name is spelled out, and so has been checked. */
static void rewrite_directive(Draft *draft, size_t at) {
    const Token *hash = &draft->tokens.items[at];
    size_t end = directive_end(&draft->tokens, at);
    if (end == at + 1)
        return;
    if (token_is_any(hash + 1, "include include_next import embed") && end > at + 2 &&
        hash[2].kind != TOKEN_HEADER_NAME)
        draft_replace(
            draft, at, end,
            arena_format(draft->arena, "__KASSAY_REPORT_INCLUDE(%s)", draft_join(draft, at + 2, end)));
}

void rewrite_drop_line_marks(Draft *draft) {
    for (size_t at = 0; at < draft->tokens.count; at++) {
        const Token *hash = &draft->tokens.items[at];
        size_t end = hash->starts_directive ? directive_end(&draft->tokens, at) : at;
        if (end > at + 1 && (token_is(hash + 1, "line") || hash[1].kind == TOKEN_NUMBER))
            draft_replace(draft, at, end, "");
    }
}

static void rewrite_throw(Draft *draft, size_t at, bool has_try) {
    const Token *token = &draft->tokens.items[at];
    if (token_is(token + 1, "(") && token_is(token + 2, ")"))
        draft_replace(draft, at, at + 3, "noexcept");
    else if (token_is(token + 1, ";"))
        draft_replace(draft, at, at + 1, "__KASSAY_RETHROW");
    else
        draft_replace(draft, at, at + 1, has_try ? "__KASSAY_THROW(true) " : "__KASSAY_THROW(false) ");
}

static void rewrite_catch(Draft *draft, size_t at) {
    size_t close = at + 1;
    while (close < draft->tokens.count && !token_is_any(&draft->tokens.items[close], ") catch"))
        close++;
    const Token *last = &draft->tokens.items[close - 1];
    bool is_named = close > at + 3 && last->kind == TOKEN_IDENTIFIER && !token_is_any(last - 1, ":: const");
    draft_replace(draft, at, at + 1, is_named ? "__KASSAY_CATCH" : "__KASSAY_CATCH_UNNAMED");
}

/* Drops a run of marks that follows a lambda's captures or precedes its body, and gives the run's last token.
 */
static size_t rewrite_space_marks(Draft *draft, size_t first) {
    const Token *tokens = draft->tokens.items;
    size_t end = first;
    while (draft->map.is_space_mark[end])
        end++;
    bool is_on_lambda = token_is(&tokens[first - 1], "]") || token_is_any(&tokens[end], "{ -> mutable");
    if (is_on_lambda && tokens[first - 1].in_directive == tokens[end].in_directive &&
        !token_is(&tokens[first - 1], "define"))
        draft_replace(draft, first, end, "");
    return end - 1;
}

/* Device code is left as it is, so that NVRTC refuses there what nvcc does. */
static void rewrite_host_keyword(Draft *draft, size_t at, bool has_try) {
    const Token *token = &draft->tokens.items[at];
    if (token_is(token, "throw"))
        rewrite_throw(draft, at, has_try);
    else if (token_is(token, "try"))
        draft_replace(draft, at, at + 1, "__KASSAY_TRY");
    else if (token_is(token, "catch"))
        rewrite_catch(draft, at);
    else if (token_is_any(token, "thread_local __thread")) {
        bool is_static =
            token_is(token + 1, "static") || (at > 0 && token_is_any(token - 1, "static extern"));
        draft_replace(draft, at, at + 1, is_static ? "" : "static");
    }
}

/* `= {.member = value}` */
static bool is_designator(const Token *token) {
    return token_is(token, "{") && token_is(token + 1, ".") && token[2].kind == TOKEN_IDENTIFIER;
}

/* The compound literal `(Type){...}` becomes `Type{...}`. Only where a value is due: `if (flag) {` looks the
 * same. */
static void rewrite_compound_literal(Draft *draft, size_t at) {
    const Token *open = &draft->tokens.items[at];
    bool is_value_due = at > 0 && token_is_any(open - 1, "= ( , ? : return");
    if (is_value_due && open[1].kind == TOKEN_IDENTIFIER && token_is(open + 2, ")") &&
        token_is(open + 3, "{"))
        draft_replace(draft, at, at + 3, draft_spelling(draft, at + 1));
}

/* The source sees nvcc's values of these, which std/builtins.h has under a prefix. The last has none. */
static bool identifies_compiler(const Token *token) {
    return text_starts_with(token->text, "__") &&
           token_is_any(token, "__NVCC__ __CUDACC_EXTENDED_LAMBDA__ __CUDACC_RELAXED_CONSTEXPR__ __GNUC__ "
                               "__GNUC_MINOR__ __linux__ __unix__ __CUDACC_RTC__");
}

static bool has_token(const Tokens *tokens, const char *spelling) {
    for (size_t i = 0; i < tokens->count; i++)
        if (token_is(&tokens->items[i], spelling))
            return true;
    return false;
}

bool rewrite_source(Draft *draft, Findings *findings) {
    bool has_try = has_token(&draft->tokens, "try");
    rewrite_drop_line_marks(draft);
    for (size_t i = 0; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        if (token->kind == TOKEN_HEADER_NAME && header_name_escapes(header_name_of(draft->arena, token))) {
            report_escaping_include(findings, token->line);
            return false;
        }
        if (draft->replacements[i])
            continue;
        if (token->starts_directive)
            rewrite_directive(draft, i);
        else if (token_is_any(token, "__has_include __has_include_next") && token_is(token + 1, "(") &&
                 token[2].kind != TOKEN_HEADER_NAME)
            draft_replace(draft, i, i + 1, "__KASSAY_HAS_COMPUTED_INCLUDE");
        else if (i > 0 && draft->map.is_space_mark[i])
            i = rewrite_space_marks(draft, i);
        else if (token_is(token, "("))
            rewrite_compound_literal(draft, i);
        else if (is_designator(token))
            draft->needs_cxx20 = true;
        else if (identifies_compiler(token))
            draft_replace(draft, i, i + 1,
                          arena_format(draft->arena, "__as_nvcc%s", draft_spelling(draft, i)));
        else if (token_is(token, "register"))
            draft_replace(draft, i, i + 1, "");
        else if (token->kind == TOKEN_IDENTIFIER && draft->map.spaces[i] != SPACE_DEVICE)
            rewrite_host_keyword(draft, i, has_try);
    }
    return true;
}

/* Whether the conditional that holds a token defines or removes a macro, which then outlives the function. */
static bool conditional_changes_macros(const Draft *draft, size_t at, size_t *checked_to) {
    long depth = 1;
    for (at = at > *checked_to ? at : draft->tokens.count; at < draft->tokens.count && depth > 0; at++) {
        const Token *token = &draft->tokens.items[at];
        if (token->starts_directive && token_is_any(token + 1, "define undef"))
            return true;
        if (token->starts_directive)
            depth += token_is_any(token + 1, "if ifdef ifndef") - token_is(token + 1, "endif");
        *checked_to = at;
    }
    return false;
}

bool rewrite_needs_host_pass(const Draft *draft) {
    size_t checked_to = 0;
    for (size_t i = 0; i < draft->tokens.count; i++) {
        if (!token_is(&draft->tokens.items[i], "__CUDA_ARCH__"))
            continue;
        Space space = draft->map.spaces[i];
        if (!draft->map.is_complete || space == SPACE_NONE || space == SPACE_BOTH ||
            conditional_changes_macros(draft, i, &checked_to))
            return true;
    }
    return false;
}

void rewrite_hide_arch(Draft *draft, bool everywhere) {
    for (size_t i = 0; i < draft->tokens.count; i++)
        if ((everywhere || draft->map.spaces[i] == SPACE_HOST) && !draft->replacements[i] &&
            token_is(&draft->tokens.items[i], "__CUDA_ARCH__"))
            draft_replace(draft, i, i + 1, HIDDEN_PREFIX "__CUDA_ARCH__");
}
