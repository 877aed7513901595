#include "validator/source/outline/code.h"

typedef enum {
    PRESENT,
    UNDECIDED,
    ABSENT,
} Presence;

typedef struct {
    Presence outer;   /* Of the text around the #if. */
    Presence taken;   /* Of an earlier branch. */
    long depth;       /* Of brackets, at the #if. */
    bool is_lopsided; /* A branch left brackets open or closed others', so later branches are left out. */
} Condition;

typedef struct {
    Arena *arena;
    Code *code;
    Token *tokens;
    bool *is_conditional;
    Condition *conditions;
    size_t condition_count;
    Presence presence;
    long depth;
    Names certain_macros; /* 1 while the macro is surely defined. */
} Sorter;

static int bracket_change(const Token *token) {
    if (token->kind != TOKEN_PUNCTUATOR || token->text.size != 1)
        return 0;
    char bracket = token->text.data[0];
    return (bracket == '(' || bracket == '[' || bracket == '{') -
           (bracket == ')' || bracket == ']' || bracket == '}');
}

static Presence opposite(Presence presence) {
    return presence == UNDECIDED ? UNDECIDED : presence == PRESENT ? ABSENT : PRESENT;
}

static Presence least_present(Presence left, Presence right) {
    return left > right ? left : right;
}

static Presence presence_of_macro(const Sorter *sorter, const Token *name) {
    const size_t *is_defined = names_find(&sorter->certain_macros, name->text);
    if (is_defined)
        return *is_defined ? PRESENT : UNDECIDED;
    if (token_is_any(name, "__cplusplus __CUDACC__ __NVCC__ __linux__"))
        return PRESENT;
    bool is_foreign =
        token_is_any(name, "_WIN32 _WIN64 _MSC_VER __APPLE__ __HIPCC__ __HIP_PLATFORM_AMD__ USE_ROCM");
    return is_foreign && !names_find(&sorter->code->macros, name->text) ? ABSENT : UNDECIDED;
}

static Presence decide(const Sorter *sorter, const Directive *directive) {
    if (directive_is(directive, "else"))
        return PRESENT;
    if (directive->count != 3)
        return UNDECIDED;
    const Token *operand = &directive->tokens[2];
    if (directive_is(directive, "ifdef"))
        return presence_of_macro(sorter, operand);
    if (directive_is(directive, "ifndef"))
        return opposite(presence_of_macro(sorter, operand));
    return token_is_any(operand, "0 false") ? ABSENT : token_is_any(operand, "1 true") ? PRESENT : UNDECIDED;
}

static void follow_condition(Sorter *sorter, const Directive *directive) {
    if (token_is_any(&directive->tokens[1], "if ifdef ifndef"))
        sorter->conditions[sorter->condition_count++] =
            (Condition){.outer = sorter->presence, .taken = ABSENT, .depth = sorter->depth};
    if (sorter->condition_count == 0)
        return;
    Condition *condition = &sorter->conditions[sorter->condition_count - 1];
    condition->is_lopsided |= sorter->depth != condition->depth;
    if (directive_is(directive, "endif")) {
        sorter->presence = condition->outer;
        sorter->condition_count--;
        return;
    }
    Presence own = decide(sorter, directive);
    sorter->presence = least_present(condition->outer, least_present(own, opposite(condition->taken)));
    if (condition->is_lopsided)
        sorter->presence = ABSENT;
    condition->taken = opposite(least_present(opposite(condition->taken), opposite(own)));
}

static void note_macro(Sorter *sorter, const Directive *directive) {
    bool defines = directive_is(directive, "define");
    if (directive->count < 3 || (!defines && !directive_is(directive, "undef")))
        return;
    Text name = directive->tokens[2].text;
    *names_add(&sorter->certain_macros, name) = defines && sorter->presence == PRESENT;
    if (defines)
        *names_add(&sorter->code->macros, name) = sorter->code->directive_count;
    long depth = 0;
    for (size_t i = 3; i < directive->count; i++) {
        depth += bracket_change(&directive->tokens[i]);
        sorter->code->hides_brackets |= depth < 0;
    }
    sorter->code->hides_brackets |= depth != 0;
}

/* Gives the number of the directive's tokens. */
static size_t take_directive(Sorter *sorter, const Token *hash) {
    Directive directive = {.tokens = hash, .count = 1, .is_conditional = sorter->presence == UNDECIDED};
    while (hash[directive.count].in_directive && !hash[directive.count].starts_directive)
        directive.count++;
    if (directive.count > 1 && token_is_any(hash + 1, "if ifdef ifndef elif else endif")) {
        follow_condition(sorter, &directive);
    } else if (sorter->presence != ABSENT) {
        note_macro(sorter, &directive);
        *ARENA_PUSH(sorter->arena, sorter->code->directives, sorter->code->directive_count) = directive;
    }
    return directive.count;
}

static void take_token(Sorter *sorter, const Token *token) {
    if (sorter->presence == ABSENT)
        return;
    int change = bracket_change(token);
    sorter->depth += change;
    sorter->code->hides_brackets |= change != 0 && sorter->presence == UNDECIDED;
    sorter->is_conditional[sorter->code->count] = sorter->presence == UNDECIDED;
    sorter->tokens[sorter->code->count++] = *token;
}

static bool closes(const Token *closer, const Token *opener) {
    return token_is(opener, token_is(closer, ")") ? "(" : token_is(closer, "]") ? "[" : "{");
}

static void pair_brackets(Arena *arena, Code *code) {
    SCOPED_ARENA(scratch);
    size_t *partner = ARENA_ARRAY(arena, size_t, code->count + 1);
    size_t *open = ARENA_ARRAY(&scratch, size_t, code->count + 1);
    size_t depth = 0;
    for (size_t i = 0; i < code->count; i++) {
        const Token *token = &code->tokens[i];
        int change = bracket_change(token);
        bool in_launch = depth > 0 && token_is(&code->tokens[open[depth - 1]], "<<<");
        if (change > 0 || token_is(token, "<<<")) {
            partner[i] = code->count;
            open[depth++] = i;
        } else if (in_launch && token_is(token, ">>>")) {
            partner[open[--depth]] = i;
        } else if (change < 0) {
            while (depth > 0 && token_is(&code->tokens[open[depth - 1]], "<<<"))
                depth--;
            const Token *opener = depth > 0 ? &code->tokens[open[--depth]] : NULL;
            if (opener)
                partner[open[depth]] = i;
            if (code->misfit == NULL && (opener == NULL || !closes(token, opener))) {
                code->misfit = token;
                code->left_open = opener;
            }
        }
    }
    if (code->misfit == NULL && depth > 0)
        code->left_open = &code->tokens[open[depth - 1]];
    code->partner = partner;
}

Code code_of(Arena *arena, Text source) {
    SCOPED_ARENA(scratch);
    Code code = {.source = source, .all = lex(arena, source), .macros = {.arena = arena}};
    size_t most = code.all.count;
    size_t directive_count = 0;
    for (size_t i = 0; i < most; i++)
        directive_count += code.all.items[i].starts_directive;
    Sorter sorter = {
        .arena = arena,
        .code = &code,
        .tokens = ARENA_ARRAY(arena, Token, most + 2) + 1,
        .is_conditional = ARENA_ARRAY(arena, bool, most + 1),
        .conditions = ARENA_ARRAY(&scratch, Condition, directive_count),
        .certain_macros = {.arena = &scratch},
    };
    for (size_t i = 0; i < most;) {
        if (code.all.items[i].starts_directive)
            i += take_directive(&sorter, &code.all.items[i]);
        else
            take_token(&sorter, &code.all.items[i++]);
    }
    sorter.tokens[-1] = sorter.tokens[code.count] = code.all.items[most];
    code.tokens = sorter.tokens;
    code.is_conditional = sorter.is_conditional;
    pair_brackets(arena, &code);
    return code;
}

bool directive_is(const Directive *directive, const char *name) {
    return directive->count > 1 && token_is(&directive->tokens[1], name);
}

Text directive_header(const Directive *directive) {
    if (directive->count < 3 || directive->tokens[2].kind != TOKEN_HEADER_NAME)
        return text_of("");
    Text written = directive->tokens[2].text;
    return text_slice(written, 1, written.size - 1);
}

size_t code_after(const Code *code, size_t index) {
    size_t last = index < code->count && code->partner[index] ? code->partner[index] : index;
    return last < code->count ? last + 1 : code->count;
}

size_t code_find(const Code *code, Span span, const char *spellings) {
    size_t index = span.first;
    while (index < span.end && !token_is_any(&code->tokens[index], spellings))
        index++;
    return index < span.end ? index : span.end;
}

size_t code_find_outside_brackets(const Code *code, Span span, const char *spellings) {
    size_t index = span.first;
    while (index < span.end && !token_is_any(&code->tokens[index], spellings))
        index = code_after(code, index);
    return index < span.end ? index : span.end;
}

bool code_has(const Code *code, Span span, const char *spellings) {
    return code_find(code, span, spellings) < span.end;
}

Span code_inside(const Code *code, size_t open) {
    return open < code->count && code->partner[open] ? (Span){open + 1, code->partner[open]}
                                                     : (Span){open, open};
}

bool code_next_item(const Code *code, Span *rest, Span *item) {
    if (rest->first >= rest->end)
        return false;
    *item = (Span){rest->first, code_find_outside_brackets(code, *rest, ",")};
    rest->first = item->end + 1;
    return true;
}
