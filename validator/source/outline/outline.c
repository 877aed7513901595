#include "validator/source/outline/outline.h"

#include <string.h>

enum {
    DEEPEST_SCOPE = 16,
    LONGEST_SCOPE = 200,
    LAUNCH_PASSES = 4 /* Each follows one more call of a function that is defined later. */
};

static const char attributes[] =
    "__launch_bounds__ __attribute__ __cluster_dims__ __maxnreg__ __align__ alignas "
    "__declspec decltype noexcept throw requires sizeof _Pragma";
static const char expression_keywords[] = "return else new delete case throw do sizeof goto and or not";
static const char launch_words[] = "<<< cudaLaunchKernel cudaLaunchKernelEx cudaLaunchCooperativeKernel";

bool item_is_function(const Item *item) {
    return item->kind == ITEM_HOST_FUNCTION || item->kind == ITEM_DEVICE_FUNCTION ||
           item->kind == ITEM_KERNEL;
}

size_t outline_after_angles(const Code *code, size_t open, size_t end) {
    long depth = 0;
    for (size_t i = open; i < end; i = code_after(code, i)) {
        const Token *token = &code->tokens[i];
        if (token_is_any(token, "; {"))
            return i;
        depth += token_is(token, "<") - (token_is_any(token, "> >> >>>") ? (long)token->text.size : 0);
        if (depth <= 0)
            return i + 1;
    }
    return end;
}

bool outline_declares_at(const Code *code, size_t index) {
    const Token *token = &code->tokens[index];
    if (token->kind != TOKEN_IDENTIFIER || !token_is_any(token + 1, "= ; , ) [ ( { :"))
        return false;
    if (token[-1].kind == TOKEN_IDENTIFIER)
        return !token_is_any(token - 1, expression_keywords);
    if (!token_is_any(token - 1, "* &") || index < 2)
        return false;
    /* `a * b` declares b only after a word that is surely a type, or before an assignment. */
    return token_is_any(token - 2, "* float double int char void half auto const unsigned long short") ||
           text_ends_with(token[-2].text, "_t") || token_is(token + 1, "=");
}

/* The token before `f<...>` or `f`, given the last token of either. */
static size_t name_before(const Code *code, size_t first, size_t last) {
    if (!token_is(&code->tokens[last], ">"))
        return last;
    while (last > first && !token_is_any(&code->tokens[last], "< )"))
        last--;
    return last > first && token_is(&code->tokens[last], "<") ? last - 1 : first;
}

/* Scans to the ; or the function body that ends the item, and gives the index of the function's name or the
 * variable's, or `count`. */
static size_t scan_item(const Code *code, size_t from, Item *item) {
    size_t name = code->count;
    bool is_initialised = false;
    size_t i = from;
    for (; i < code->count && !token_is_any(&code->tokens[i], "; }"); i = code_after(code, i)) {
        const Token *token = &code->tokens[i];
        if (token_is(token, "<<<"))
            item->kind = ITEM_STATEMENT;
        if (token_is(token, "{") && item->parameters.first > 0 && !is_initialised) {
            item->body = code_inside(code, i);
            break;
        }
        is_initialised |= token_is(token, "=") && !token_is(token - 1, "operator");
        if (is_initialised)
            continue;
        if (token_is(token, "(") && i > from && !token_is_any(token - 1, attributes)) {
            name = name_before(code, from, i - 1);
            item->parameters = code_inside(code, i);
        } else if (token->kind == TOKEN_IDENTIFIER && item->parameters.first == 0 && name == code->count &&
                   token_is_any(token + 1, "= ; , [ { :")) {
            name = i;
        }
    }
    item->span.end = code_after(code, i);
    /* typedef struct { ... } name; */
    if (token_is(&code->tokens[from], "typedef") && i > from && code->tokens[i - 1].kind == TOKEN_IDENTIFIER)
        return i - 1;
    return name;
}

/* `dim3 block(16, 16);` has arguments where a prototype has parameters. */
static bool looks_like_prototype(const Code *code, const Item *item) {
    return item->parameters.first > 0 && !code_has(code, item->head, "dim3") &&
           code->tokens[item->parameters.first].kind != TOKEN_NUMBER;
}

static ItemKind kind_of(const Code *code, const Item *item) {
    const Token *first = &code->tokens[item->span.first];
    bool is_call = item->parameters.first == item->span.first + 2 && item->body.first == 0 &&
                   !names_find(&code->macros, first->text) && !token_is_any(first, "static_assert asm");
    if (item->kind == ITEM_STATEMENT || is_call || token_is_any(first, "for if while do switch return else"))
        return ITEM_STATEMENT;
    if (item->body.first == 0)
        return looks_like_prototype(code, item) ? ITEM_PROTOTYPE : ITEM_DECLARATION;
    if (code_has(code, item->head, "__global__"))
        return ITEM_KERNEL;
    bool is_device = code_has(code, item->head, "__device__") && !code_has(code, item->head, "__host__");
    return is_device ? ITEM_DEVICE_FUNCTION : ITEM_HOST_FUNCTION;
}

static Item read_item(const Code *code, size_t first, const char *scope) {
    Item item = {.scope = scope, .span.first = first, .line = code->tokens[first].line, .name = text_of("")};
    size_t from = first;
    if (token_is(&code->tokens[first], "template") && token_is(&code->tokens[first + 1], "<")) {
        from = outline_after_angles(code, first + 1, code->count);
        item.template_parameters = (Span){first + 2, from - 1};
    }
    size_t name = scan_item(code, from, &item);
    if (code->tokens[name].kind == TOKEN_IDENTIFIER) {
        item.name = code->tokens[name].text;
        item.line = code->tokens[name].line;
        item.head = (Span){from, name};
    }
    item.kind = kind_of(code, &item);
    return item;
}

/* The { of the `namespace a::b {` or `extern "C" {` that starts at `index`, or 0. */
static size_t scope_opener(const Code *code, size_t index) {
    const Token *token = &code->tokens[index];
    if (token_is(token, "extern") && token[1].kind == TOKEN_STRING)
        return token_is(token + 2, "{") ? index + 2 : 0;
    if (!token_is(token, "namespace") && !(token_is(token, "inline") && token_is(token + 1, "namespace")))
        return 0;
    while (code->tokens[index].kind == TOKEN_IDENTIFIER || token_is(&code->tokens[index], "::"))
        index++;
    return token_is(&code->tokens[index], "{") ? index : 0;
}

static const char *scope_inside(Arena *arena, const Code *code, Span heading, const char *scope) {
    for (size_t i = heading.first; i < heading.end; i++) {
        const Token *token = &code->tokens[i];
        bool is_name = token->kind == TOKEN_IDENTIFIER && !token_is_any(token, "inline namespace extern");
        if (is_name && strlen(scope) + token->text.size < LONGEST_SCOPE)
            scope = arena_format(arena, "%s%.*s::", scope, TEXT_ARGS(token->text));
    }
    return scope;
}

static void read_items(Arena *arena, Outline *outline, Span span, const char *scope, int depth) {
    const Code *code = &outline->code;
    for (size_t i = span.first; i < span.end;) {
        size_t opener = depth < DEEPEST_SCOPE ? scope_opener(code, i) : 0;
        if (opener) {
            const char *inner = scope_inside(arena, code, (Span){i, opener}, scope);
            read_items(arena, outline, code_inside(code, opener), inner, depth + 1);
            i = code_after(code, opener);
        } else if (token_is_any(&code->tokens[i], "; }")) {
            i++;
        } else {
            Item item = read_item(code, i, scope);
            *ARENA_PUSH(arena, outline->items, outline->count) = item;
            i = item.span.end;
        }
    }
}

static void collect_names(Outline *outline) {
    const Code *code = &outline->code;
    for (size_t i = 0; i < code->macros.capacity; i++) {
        if (code->macros.slots[i].name.data) {
            names_add(&outline->defined, code->macros.slots[i].name);
            names_add(&outline->declared, code->macros.slots[i].name);
        }
    }
    for (size_t i = 0; i < outline->count; i++) {
        const Item *item = &outline->items[i];
        if (item->name.size == 0 || item->kind == ITEM_STATEMENT ||
            token_is(&code->tokens[item->span.first + 1], "namespace"))
            continue;
        *names_add(&outline->declared, item->name) |= item->kind == ITEM_PROTOTYPE;
        if (item->kind != ITEM_PROTOTYPE)
            *names_add(&outline->defined, item->name) = i + 1;
    }
    for (size_t i = 0; i < code->count; i++)
        if (outline_declares_at(code, i) && !(i > 1 && token_is(&code->tokens[i - 2], "using")))
            names_add(&outline->declared, code->tokens[i].text);
}

static bool names_a_launch(const Token *tokens, size_t count, const Names *launching) {
    for (size_t i = 0; i < count; i++)
        if (token_is_any(&tokens[i], launch_words) ||
            (tokens[i].kind == TOKEN_IDENTIFIER && names_find(launching, tokens[i].text)))
            return true;
    return false;
}

static void mark_launchers(Outline *outline) {
    SCOPED_ARENA(scratch);
    const Code *code = &outline->code;
    Names launching = {.arena = &scratch};
    size_t known = 1;
    for (int pass = 0; pass < LAUNCH_PASSES && launching.count != known; pass++) {
        known = launching.count;
        for (size_t i = 0; i < code->directive_count; i++) {
            const Directive *macro = &code->directives[i];
            if (macro->count > 3 && names_a_launch(macro->tokens + 3, macro->count - 3, &launching))
                names_add(&launching, macro->tokens[2].text);
        }
        for (size_t i = 0; i < outline->count; i++) {
            Item *item = &outline->items[i];
            Span span = item_is_function(item) ? item->body : item->span;
            if (item->launches || item->kind == ITEM_PROTOTYPE)
                continue;
            item->launches = names_a_launch(code->tokens + span.first, span.end - span.first, &launching);
            if (item->launches && item->name.size > 0)
                names_add(&launching, item->name);
        }
    }
}

static void mark_uses(Outline *outline) {
    for (size_t i = 0; i < outline->count; i++) {
        const Item *user = &outline->items[i];
        if (!item_is_function(user) ||
            word_is_any(user->name, "main PYBIND11_MODULE TORCH_LIBRARY TORCH_LIBRARY_IMPL"))
            continue;
        for (size_t at = user->body.first; at < user->body.end; at++) {
            const Token *token = &outline->code.tokens[at];
            if (token->kind != TOKEN_IDENTIFIER || text_equals(token->text, user->name))
                continue;
            const size_t *used = names_find(&outline->defined, token->text);
            if (used && *used > 0)
                outline->items[*used - 1].is_used = true;
        }
    }
}

Outline outline_source(Arena *arena, Text source) {
    Outline outline = {.code = code_of(arena, source), .defined.arena = arena, .declared.arena = arena};
    read_items(arena, &outline, (Span){0, outline.code.count}, "", 0);
    collect_names(&outline);
    mark_launchers(&outline);
    mark_uses(&outline);
    return outline;
}

const Item *outline_find(const Outline *outline, ItemKind kind, Text name) {
    for (size_t i = outline->count; i-- > 0;)
        if (outline->items[i].kind == kind && text_equals(outline->items[i].name, name))
            return &outline->items[i];
    return NULL;
}

size_t outline_count(const Outline *outline, ItemKind kind) {
    size_t count = 0;
    for (size_t i = 0; i < outline->count; i++)
        count += outline->items[i].kind == kind;
    return count;
}
