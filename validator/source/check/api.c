#include "validator/source/check/api.h"

#include <ctype.h>
#include <string.h>

#include "base/assets.h"
#include "base/json.h"

typedef struct {
    const Outline *outline;
    const Target *target;
    Findings *findings;
    const json_t *rules;
    Names names, families; /* Each to the index of its rule. */
    Names reported;
} Checker;

/* Reads the words of each rule's "names". One that ends in * is a family, such as __kassay*. */
static void index_rules(Checker *checker) {
    for (size_t rule = 0; rule < json_array_size(checker->rules); rule++) {
        const json_t *names = json_object_get(json_array_get(checker->rules, rule), "names");
        for (size_t i = 0; i < json_array_size(names); i++) {
            Text name = text_of(json_string_value(json_array_get(names, i)));
            if (text_ends_with(name, "*"))
                *names_add(&checker->families, text_slice(name, 0, name.size - 1)) = rule;
            else
                *names_add(&checker->names, name) = rule;
        }
    }
}

/* A family's name is a whole first word, in the manner of cublasSgemm, CUBLAS_OP_N or __kassay_entry. */
static Text first_word(Text name) {
    size_t end = 0;
    while (end < name.size && name.data[end] == '_')
        end++;
    bool is_lower = end < name.size && islower((unsigned char)name.data[end]);
    while (end < name.size &&
           (is_lower ? islower((unsigned char)name.data[end]) : isupper((unsigned char)name.data[end])))
        end++;
    return text_slice(name, 0, end < name.size ? end : 0);
}

static const json_t *rule_for(const Checker *checker, Text name) {
    const size_t *index = names_find(&checker->names, name);
    if (index == NULL)
        index = names_find(&checker->families, first_word(name));
    return index ? json_array_get(checker->rules, *index) : NULL;
}

static bool rule_matches_on(const json_t *rule, const char *form) {
    return rule && strcmp(json_get_string(rule, "match", ""), form) == 0;
}

static void report(Checker *checker, const json_t *rule, Text name, int line) {
    const char *code = json_get_string(rule, "code", "");
    const char *hint = json_get_string(rule, "hint", NULL);
    const char *says = json_get_string(rule, "says", "");
    const char *feature = json_get_string(rule, "needs", NULL);
    if ((feature && target_has(checker->target, feature)) || (*names_add(&checker->reported, name))++)
        return;
    if (feature)
        findings_error(checker->findings, code, line, hint, "%.*s %s, and %s lacks it", TEXT_ARGS(name), says,
                       checker->target->name);
    else
        findings_error(checker->findings, code, line, hint, "%.*s %s", TEXT_ARGS(name), says);
}

/* Not a member, nor a name in some other namespace. */
static bool is_global_name(const Token *token) {
    if (token_is_any(token - 1, ". ->"))
        return false;
    bool is_qualified =
        token_is(token - 1, "::") && token[-2].kind == TOKEN_IDENTIFIER && !token_is(token - 2, "return");
    return !is_qualified || token_is(token - 2, "std");
}

/* A prototype of fopen is still libc's fopen. */
static bool is_own(const Outline *outline, Text name) {
    if (names_find(&outline->defined, name))
        return true;
    const size_t *has_prototype = names_find(&outline->declared, name);
    return has_prototype && !*has_prototype;
}

static void check_name(Checker *checker, const Token *token) {
    const json_t *rule = rule_for(checker, token->text);
    if (rule == NULL || names_find(&checker->reported, token->text) || !is_global_name(token))
        return;
    bool matches = rule_matches_on(rule, "name") ||
                   (rule_matches_on(rule, "call") && token_is(token + 1, "(")) ||
                   (rule_matches_on(rule, "namespace") && token_is(token + 1, "::")) ||
                   (rule_matches_on(rule, "template") && token_is(token + 1, "<"));
    if (matches && !rule_matches_on(rule, "reserved") && is_own(checker->outline, token->text))
        *names_add(&checker->reported, token->text) = 1;
    else if (matches || rule_matches_on(rule, "reserved"))
        report(checker, rule, token->text, token->line);
}

/* The first part of each opcode in a string of inline PTX, such as the wgmma of wgmma.fence.sync. */
static void check_instructions(Checker *checker, const Token *string) {
    Text ptx = string->text;
    size_t end = text_find(ptx, 0, "//");
    ptx = text_slice(ptx, 0, text_find(text_slice(ptx, 0, end), 0, "/*"));
    for (size_t start = 0; start < ptx.size; start = end + 1) {
        for (end = start; end < ptx.size && (isalnum((unsigned char)ptx.data[end]) || ptx.data[end] == '_');)
            end++;
        bool follows_escape = start > 0 && ptx.data[start - 1] == '\\';
        Text word = text_slice(ptx, start + follows_escape, end);
        const json_t *rule = end < ptx.size && ptx.data[end] == '.' ? rule_for(checker, word) : NULL;
        if (rule_matches_on(rule, "instruction"))
            report(checker, rule, word, string->line);
    }
}

/* Only a plain kernel is sure to reach ptxas: a template or a device function may never be used. */
static void check_inline_ptx(Checker *checker, const Item *kernel) {
    const Code *code = &checker->outline->code;
    if (kernel->template_parameters.first > 0 || code_has(code, kernel->head, "static") ||
        code_has(code, kernel->body, "constexpr"))
        return;
    for (size_t i = kernel->body.first; i < kernel->body.end; i++) {
        if (!token_is_any(&code->tokens[i], "asm __asm__ __asm"))
            continue;
        for (i++; i < kernel->body.end && !token_is_any(&code->tokens[i], ": ;"); i++)
            if (code->tokens[i].kind == TOKEN_STRING && !code->is_conditional[i])
                check_instructions(checker, &code->tokens[i]);
    }
}

static bool escapes(Text path) {
    if (text_starts_with(path, "/") || text_starts_with(path, "~"))
        return true;
    long depth = 0;
    for (size_t start = 0; start < path.size && depth >= 0;) {
        size_t end = text_find(path, start, "/");
        Text part = text_slice(path, start, end);
        depth += text_is(part, "..") ? -1 : part.size > 0 && !text_is(part, ".");
        start = end + 1;
    }
    return depth < 0;
}

static void check_header(Checker *checker, const Token *header) {
    if (header->kind == TOKEN_HEADER_NAME && escapes(text_slice(header->text, 1, header->text.size - 1)))
        findings_error(checker->findings, "forbidden_api", header->line,
                       "Include only standard and CUDA headers, by their usual names.",
                       "the header %.*s lies outside the toolkit", TEXT_ARGS(text_cut(header->text, 200)));
}

/* A macro's body counts once the code names the macro. */
static void check_macro(Checker *checker, const Token *use, bool *is_checked) {
    const Code *code = &checker->outline->code;
    const size_t *index = names_find(&code->macros, use->text);
    if (index == NULL || is_checked[*index] || code->directives[*index].is_conditional)
        return;
    is_checked[*index] = true;
    const Directive *macro = &code->directives[*index];
    for (size_t i = 3; i < macro->count; i++) {
        bool is_pasted = token_is(&macro->tokens[i - 1], "##") || token_is(&macro->tokens[i + 1], "##");
        if (macro->tokens[i].kind == TOKEN_IDENTIFIER && !is_pasted)
            check_name(checker, &macro->tokens[i]);
    }
}

void check_api(const Outline *outline, const Target *target, Findings *findings) {
    SCOPED_ARENA(scratch);
    json_auto_t *rules = asset_json("validator/data/api_rules.json");
    Checker checker = {
        outline, target, findings, rules, {.arena = &scratch}, {.arena = &scratch}, {.arena = &scratch}};
    index_rules(&checker);
    const Code *code = &outline->code;
    for (size_t i = 0; i < code->directive_count; i++)
        if (code->directives[i].count > 2 && !code->directives[i].is_conditional)
            check_header(&checker, &code->directives[i].tokens[2]);
    bool *is_checked = ARENA_ARRAY(&scratch, bool, code->directive_count);
    for (size_t i = 0; i < code->count; i++) {
        if (code->tokens[i].kind != TOKEN_IDENTIFIER || code->is_conditional[i])
            continue;
        check_name(&checker, &code->tokens[i]);
        check_macro(&checker, &code->tokens[i], is_checked);
    }
    for (size_t i = 0; i < outline->count; i++)
        if (outline->items[i].kind == ITEM_KERNEL)
            check_inline_ptx(&checker, &outline->items[i]);
}
