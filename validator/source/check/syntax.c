#include "validator/source/check/syntax.h"

static bool has_unclosed(const Code *code, const char *what) {
    return code->all.unclosed && text_is(text_of(code->all.unclosed), what);
}

bool syntax_is_unfinished(const Code *code) {
    if (has_unclosed(code, "comment") || has_unclosed(code, "raw string"))
        return true;
    if (code->count == 0)
        return false;
    const Token *last = &code->tokens[code->count - 1];
    if (code->left_open && !code->misfit && !(code->hides_brackets && token_is(last, "}")))
        return true;
    bool could_be_macro =
        code->macros.count > 0 && (token_is(last, ")") || names_find(&code->macros, last->text));
    return !token_is_any(last, "; }") && !could_be_macro;
}

void report_truncated(Findings *findings, int line, const char *where) {
    findings_error(findings, "truncated", line,
                   "Write the whole source. If the response hit its length limit, explain less.",
                   "the response stops in the middle of %s", where);
}

/* A quote that stays open is harmless in a directive and under a false #if. */
static const Token *first_open_quote(const Code *code) {
    for (size_t i = 0; i < code->count; i++) {
        const Token *token = &code->tokens[i];
        if (token->kind == TOKEN_STRAY && !code->is_conditional[i] && token->text.data[0] == '"')
            return token;
    }
    return NULL;
}

static void check_brackets(const Code *code, Findings *findings) {
    static const char hint[] = "Pair every (, [ and { with its closing bracket.";
    const Token *misfit = code->misfit;
    const Token *open = code->left_open;
    if (misfit && open)
        findings_error(findings, "syntax_error", misfit->line, hint,
                       "'%.*s' does not match the '%.*s' of line %d", TEXT_ARGS(misfit->text),
                       TEXT_ARGS(open->text), open->line);
    else if (misfit)
        findings_error(findings, "syntax_error", misfit->line, hint, "'%.*s' closes nothing",
                       TEXT_ARGS(misfit->text));
    else if (open)
        findings_error(findings, "syntax_error", open->line, hint, "this '%.*s' is never closed",
                       TEXT_ARGS(open->text));
}

void check_syntax(const Code *code, bool ends_response, Findings *findings) {
    const Token *quote = first_open_quote(code);
    if (ends_response && syntax_is_unfinished(code))
        report_truncated(findings, code->tokens[code->count].line, "its source");
    else if (has_unclosed(code, "comment") || has_unclosed(code, "raw string"))
        findings_error(findings, "syntax_error", code->all.unclosed_line, "Close it.", "this %s never ends",
                       code->all.unclosed);
    else if (quote)
        findings_error(findings, "syntax_error", quote->line,
                       "Close the string. Inside a Python string, a C \\n is written \\\\n.",
                       "this string does not end on its line");
    else if (!code->hides_brackets)
        check_brackets(code, findings);
}
