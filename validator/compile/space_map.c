#include "validator/compile/space_map.h"

#include <jansson.h>

enum {
    DEEPEST_SCOPE = 24,
    LONGEST_TEMPLATE_ARGUMENTS =
        400 /* In tokens. It keeps a chain of comparisons from costing quadratic time. */
};

/* What the words of a declaration say about it. */
enum {
    MARK_HOST = 1,
    MARK_DEVICE = 2,
    MARK_KERNEL = 4,
    MARK_CONSTEXPR = 8,
    MARK_CONST = 16,
    MARK_TYPE = 32,
    MARK_SCOPE = 64,
    MARK_OTHER = 128, /* It declares neither a function nor a variable. */
    MARK_STATIC = 256,
};

typedef struct {
    Arena *arena;
    const Tokens *tokens;
    json_t *macro_marks;
    SpaceMap map;
} Mapper;

typedef struct {
    size_t end;
    int depth;
    bool is_class, is_template;
} Scope;

/* A declaration up to its body or its semicolon. */
typedef struct {
    size_t start, name, stop;
    unsigned marks;
    bool is_template, is_function, is_array, has_value;
    bool is_past_name; /* In member initialisers, base classes or a trailing return type. */
} Head;

bool starts_directive(const Token *token, const char *name) {
    return token->starts_directive && token[1].in_directive && token_is(&token[1], name);
}

size_t directive_end(const Tokens *tokens, size_t at) {
    do
        at++;
    while (at < tokens->count && tokens->items[at].in_directive && !tokens->items[at].starts_directive);
    return at;
}

size_t skip_template_arguments(const Tokens *tokens, size_t open) {
    if (!token_is(&tokens->items[open], "<"))
        return open;
    long angles = 0, parentheses = 0;
    for (size_t i = open; i < tokens->count && i < open + LONGEST_TEMPLATE_ARGUMENTS; i++) {
        const Token *token = &tokens->items[i];
        parentheses += token_is(token, "(") - token_is(token, ")");
        if (parentheses < 0 || token_is(token, ";"))
            break;
        if (parentheses == 0 && token_is_any(token, "> >> >>>"))
            angles -= (long)token->text.size;
        angles += parentheses == 0 && token_is(token, "<");
        if (angles <= 0)
            return i + 1;
    }
    return open;
}

static unsigned marks_of(const Mapper *mapper, const Token *token) {
    static const struct {
        const char *words;
        unsigned mark;
    } marks[] = {
        {"__host__", MARK_HOST},
        {"__device__ __constant__ __shared__ __managed__", MARK_DEVICE},
        {"C10_HOST_DEVICE", MARK_HOST | MARK_DEVICE},
        {"C10_DEVICE", MARK_DEVICE},
        {"__global__", MARK_KERNEL},
        {"constexpr consteval", MARK_CONSTEXPR},
        {"const", MARK_CONST},
        {"static", MARK_STATIC},
        {"struct class union", MARK_TYPE},
        {"namespace", MARK_SCOPE},
        {"typedef using enum static_assert", MARK_OTHER},
    };
    if (token->kind != TOKEN_IDENTIFIER)
        return 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (token_is_any(token, marks[i].words))
            return marks[i].mark;
    return json_integer_value(json_object_getn(mapper->macro_marks, token->text.data, token->text.size));
}

/* A macro has the marks of all its definitions, whichever #if they are under. */
static void read_macros(Mapper *mapper) {
    const Tokens *tokens = mapper->tokens;
    for (size_t i = 0; i + 2 < tokens->count; i++) {
        if (!starts_directive(&tokens->items[i], "define"))
            continue;
        unsigned marks = 0;
        for (size_t k = i + 2, end = directive_end(tokens, i); k < end; k++)
            marks |= marks_of(mapper, &tokens->items[k]) &
                     (MARK_HOST | MARK_DEVICE | MARK_KERNEL | MARK_CONSTEXPR);
        Text name = tokens->items[i + 2].text;
        if (marks)
            json_object_setn_new_nocheck(mapper->macro_marks, name.data, name.size, json_integer(marks));
    }
}

/* The closing bracket, or the scope's end. */
static size_t closing_in(Mapper *mapper, size_t open, const Scope *scope) {
    size_t close = tokens_closing(mapper->tokens, open);
    if (close < scope->end)
        return close;
    mapper->map.is_complete = false;
    return scope->end;
}

static bool is_attribute(const Token *token) {
    return token_is_any(token,
                        "__attribute__ __launch_bounds__ __align__ __cluster_dims__ __maxnreg__ __declspec "
                        "alignas decltype noexcept throw requires sizeof asm __asm__");
}

/* Takes in the token at `at`, and gives the last token that belongs with it. */
static size_t read_head_token(Mapper *mapper, Head *head, size_t at, const Scope *scope) {
    const Token *token = &mapper->tokens->items[at];
    if (token_is_any(token, "( [ {")) {
        bool names_it = !head->has_value && !head->is_past_name && head->name + 1 == at;
        /* `int count(3)` is a variable. */
        if (names_it && token_is(token, "(") && token[1].kind != TOKEN_NUMBER)
            head->is_function = true;
        head->is_array |= names_it && token_is(token, "[");
        return closing_in(mapper, at, scope);
    }
    if (head->has_value)
        return at;
    unsigned marks = marks_of(mapper, token);
    /* A macro from a header or an option, such as CUDA_HOST_DEVICE, may hold any mark. */
    bool is_unknown_mark = !marks && text_find(token->text, 0, "DEVICE") < token->text.size;
    head->marks |= is_unknown_mark ? MARK_HOST | MARK_DEVICE : marks;
    if (token_is(token, "operator")) {
        head->name = at;
        head->is_function = true;
        return at + (token_is_any(token + 1, "( [") ? 2 : 1);
    }
    if (token_is(token, "*"))
        head->marks &= ~(unsigned)MARK_CONST;
    head->has_value = token_is(token, "=");
    head->is_past_name |= token_is_any(token, ": ->");
    if (token->kind == TOKEN_IDENTIFIER && !is_attribute(token) && !head->is_past_name &&
        (!head->is_function || token_is(token + 1, "(")))
        head->name = at;

    size_t after = token->kind == TOKEN_IDENTIFIER ? skip_template_arguments(mapper->tokens, at + 1) : at + 1;
    if (token_is(token, "template")) {
        head->is_template = true;
        head->start = after;
    } else if (after > at + 1 && token_is(&mapper->tokens->items[after], "(") && !head->is_past_name) {
        head->name = at;
        head->is_function = true;
    }
    return after - 1;
}

/* Whether a brace starts a body, and not a value such as the one in `: member{0}`. */
static bool starts_body(const Head *head, const Token *brace, bool in_initialisers) {
    if (head->has_value)
        return false;
    if (head->is_function)
        return !in_initialisers || token_is_any(brace - 1, ") } ...");
    return head->marks & (MARK_TYPE | MARK_SCOPE) || brace[-1].kind == TOKEN_STRING;
}

static Head read_head(Mapper *mapper, size_t start, const Scope *scope) {
    Head head = {.start = start, .name = start, .is_template = scope->is_template};
    bool in_initialisers = false;
    size_t at = start;
    for (; at < scope->end; at++) {
        const Token *token = &mapper->tokens->items[at];
        if (token->in_directive)
            continue;
        if (token_is(token, ";") ||
            (token_is(token, "{") && (at == start || starts_body(&head, token, in_initialisers))))
            break;
        in_initialisers |= token_is(token, ":");
        at = read_head_token(mapper, &head, at, scope);
    }
    head.stop = at < scope->end ? at : scope->end;
    return head;
}

static Space space_of_function(unsigned marks) {
    if (marks & (MARK_DEVICE | MARK_KERNEL))
        return marks & MARK_HOST ? SPACE_BOTH : SPACE_DEVICE;
    return marks & MARK_CONSTEXPR ? SPACE_BOTH : SPACE_HOST;
}

/* A lambda or a local class with a __device__ mark is not the host's alone, though it lies in host code. */
static void mark_body(Mapper *mapper, size_t open, size_t close, Space space) {
    long depth = 0, marked_depth = -1;
    bool is_mark_pending = false;
    for (size_t i = open; i < close; i++) {
        const Token *token = &mapper->tokens->items[i];
        is_mark_pending |= marked_depth < 0 && (marks_of(mapper, token) & MARK_DEVICE);
        if (token_is(token, "{") && is_mark_pending) {
            marked_depth = depth;
            is_mark_pending = false;
        }
        depth += token_is(token, "{") - token_is(token, "}");
        mapper->map.spaces[i] = marked_depth >= 0 && space == SPACE_HOST ? SPACE_BOTH : space;
        if (depth <= marked_depth)
            marked_depth = -1;
    }
}

static void declare(Mapper *mapper, const Head *head, size_t end) {
    Declaration declaration = {
        .is_template = head->is_template, .start = head->start, .name = head->name, .end = end};
    if (head->is_function) {
        declaration.kind = head->marks & MARK_KERNEL ? DECLARED_KERNEL : DECLARED_FUNCTION;
        /* One that is `= default` takes the spaces of its callers. */
        declaration.usable_in =
            head->marks & MARK_CONSTEXPR || head->has_value ? SPACE_BOTH : space_of_function(head->marks);
    } else {
        bool is_constant = head->marks & MARK_CONSTEXPR || (head->marks & MARK_CONST && !head->is_array);
        declaration.kind = is_constant ? DECLARED_CONSTANT : DECLARED_VARIABLE;
        declaration.usable_in = head->marks & MARK_DEVICE ? SPACE_BOTH : SPACE_HOST;
    }
    SpaceMap *map = &mapper->map;
    *ARENA_PUSH(mapper->arena, map->declarations, map->declaration_count) = declaration;
}

static void read_scope(Mapper *mapper, size_t at, const Scope *scope) {
    const Token *tokens = mapper->tokens->items;
    while (at < scope->end) {
        if (tokens[at].in_directive || token_is(&tokens[at], ";")) {
            at++;
            continue;
        }
        if (token_is_any(&tokens[at], "public protected private") && token_is(&tokens[at + 1], ":")) {
            at += 2;
            continue;
        }
        Head head = read_head(mapper, at, scope);
        bool has_body = head.stop < scope->end && token_is(&tokens[head.stop], "{");
        size_t end = has_body ? closing_in(mapper, head.stop, scope) : head.stop;
        bool is_field = scope->is_class && !(head.marks & MARK_STATIC);
        bool is_variable = !has_body && !is_field && !(head.marks & MARK_TYPE) && head.name > head.start;

        if (!(head.marks & (MARK_OTHER | MARK_SCOPE)) && (head.is_function || is_variable))
            declare(mapper, &head, end);
        if (has_body && head.is_function) {
            mark_body(mapper, head.stop, end, space_of_function(head.marks));
        } else if (has_body && scope->depth == DEEPEST_SCOPE) {
            mapper->map.is_complete = false;
        } else if (has_body && !(head.marks & MARK_OTHER)) {
            Scope inner = {end, scope->depth + 1, head.marks & MARK_TYPE, head.is_template};
            read_scope(mapper, head.stop + 1, &inner);
        }
        at = end + 1;
    }
}

SpaceMap space_map_of(Arena *arena, const Tokens *tokens) {
    Mapper mapper = {.arena = arena, .tokens = tokens, .macro_marks = json_object()};
    SpaceMap *map = &mapper.map;
    map->spaces = ARENA_ARRAY(arena, unsigned char, tokens->count + 1);
    map->is_space_mark = ARENA_ARRAY(arena, bool, tokens->count + 1);
    map->is_complete = true;

    read_macros(&mapper);
    for (size_t i = 0; i < tokens->count; i++)
        map->is_space_mark[i] = marks_of(&mapper, &tokens->items[i]) & (MARK_HOST | MARK_DEVICE);
    read_scope(&mapper, 0, &(Scope){.end = tokens->count});
    json_decref(mapper.macro_marks);
    return *map;
}
