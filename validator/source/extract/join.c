#include "validator/source/extract/join.h"

#include <string.h>

#include "base/buffer.h"
#include "validator/source/check/syntax.h"
#include "validator/source/phrases.h"

typedef struct {
    Arena *arena;
    const Piece *pieces;
    size_t count;
    size_t anchor; /* The piece with the entry. */
    bool *is_taken;
    size_t *taken; /* In the order of taking, which is also their rank when two define one name. */
    size_t taken_count;
    Names owners;  /* Each name to the taken piece whose definition stands. */
    Names headers; /* The files that are included and given as blocks. */
} Joiner;

static Holding holding_of_item(const Outline *outline, const Item *item) {
    if (item->kind == ITEM_KERNEL)
        return HOLDS_KERNEL;
    if (item->kind != ITEM_HOST_FUNCTION)
        return item_is_function(item) ? HOLDS_FUNCTION : HOLDS_DECLARATIONS;
    if (word_is_any(item->name, "solve solution"))
        return HOLDS_SOLVE;
    if (!item->launches)
        return HOLDS_FUNCTION;
    bool takes_buffers =
        code_has(&outline->code, item->parameters, "* Tensor [") && !text_is(item->name, "main");
    return takes_buffers ? HOLDS_LAUNCHER : HOLDS_PROGRAM;
}

/* Statements after the last function show how to launch, and are no part of the source. */
static void split_usage(Arena *arena, Piece *piece) {
    const Outline *outline = &piece->outline;
    size_t first = outline->count;
    bool launches = false;
    for (; first > 0 && !item_is_function(&outline->items[first - 1]); first--)
        launches |= outline->items[first - 1].kind == ITEM_STATEMENT && outline->items[first - 1].launches;
    if (!launches)
        return;
    Text text = piece->block.text;
    size_t split = first > 0 ? outline->code.tokens[outline->items[first - 1].span.end - 1].end : 0;
    piece->usage = text_slice(text, split, text.size);
    if (first == 0)
        return;
    piece->block.text = text_slice(text, 0, split);
    piece->block.ends_response = false;
    piece->outline = outline_source(arena, piece->block.text);
}

Piece piece_of(Arena *arena, Block block, size_t number) {
    Piece piece = {.block = block, .number = number, .outline = outline_source(arena, block.text)};
    split_usage(arena, &piece);
    const Outline *outline = &piece.outline;
    const Code *code = &outline->code;
    Span all = {0, code->count};
    for (size_t i = 0; i < outline->count; i++) {
        Holding holding = holding_of_item(outline, &outline->items[i]);
        piece.holding = holding > piece.holding ? holding : piece.holding;
    }
    /* A bracket or a semicolon that is missing hides the functions after it. */
    bool has_kernel =
        code_has(code, all, "__global__") && (code->left_open || code_has(code, all, "threadIdx blockIdx"));
    if (piece.holding < HOLDS_KERNEL && has_kernel)
        piece.holding = HOLDS_KERNEL;
    const size_t *solve_has_prototype = names_find(&outline->declared, text_of("solve"));
    if (solve_has_prototype && !*solve_has_prototype)
        piece.holding = HOLDS_SOLVE;
    if (piece.holding > HOLDS_DECLARATIONS)
        return piece;
    if (outline_count(outline, ITEM_STATEMENT) > 0 || code_has(code, all, "threadIdx blockIdx __shared__"))
        piece.holding = code_has(code, all, "struct class") ? HOLDS_DECLARATIONS : HOLDS_STATEMENTS;
    else if (code->directive_count > 0 || code_has(code, all, ";"))
        piece.holding = HOLDS_DECLARATIONS;
    else
        piece.holding = HOLDS_NOTHING;
    return piece;
}

/* Whether it leaves something out, with "..." or a comment that starts so. */
static bool is_abridged(const Piece *piece) {
    Text line;
    for (Text rest = piece->block.text; text_next_line(&rest, &line);) {
        line = text_trim(line);
        if (text_starts_with(line, "//") || text_starts_with(line, "/*"))
            line = text_trim(text_slice(line, 2, line.size));
        if (text_starts_with(line, "...") || text_starts_with(line, "…"))
            return true;
    }
    const Code *code = &piece->outline.code;
    for (size_t i = 0; i < code->count; i++)
        if (token_is(&code->tokens[i], "...") && token_is_any(&code->tokens[i - 1], "{ ; (") &&
            !token_is(&code->tokens[i > 0 ? i - 2 : 0], "catch") && token_is_any(&code->tokens[i + 1], "} )"))
            return true;
    return false;
}

static bool is_cut_off(const Piece *piece) {
    return piece->block.ends_response && syntax_is_unfinished(&piece->outline.code);
}

/* The last of the fullest pieces, a whole one if there is any. A new version that is cut off is still the
 * response's last word. */
static size_t choose_anchor(const Piece *pieces, size_t count) {
    size_t anchor = 0;
    int best = -1;
    for (size_t i = 0; i < count; i++) {
        int rank = 2 * (int)pieces[i].holding + !is_abridged(&pieces[i]);
        bool is_new_version = pieces[i].holding >= HOLDS_KERNEL && pieces[i].holding != HOLDS_PROGRAM;
        if (rank >= best || (is_new_version && is_cut_off(&pieces[i]))) {
            best = rank;
            anchor = i;
        }
    }
    return anchor;
}

static void take(Joiner *joiner, size_t index, bool overrules) {
    joiner->is_taken[index] = true;
    joiner->taken[joiner->taken_count++] = index;
    const Names *defined = &joiner->pieces[index].outline.defined;
    for (size_t i = 0; i < defined->capacity; i++) {
        Text name = defined->slots[i].name;
        if (name.data && (overrules || !names_find(&joiner->owners, name)))
            *names_add(&joiner->owners, name) = index;
    }
}

static bool is_free(const Joiner *joiner, size_t index) {
    const Piece *piece = &joiner->pieces[index];
    return !joiner->is_taken[index] && piece->holding >= HOLDS_DECLARATIONS && !is_cut_off(piece);
}

/* The nearest piece before the anchor comes first, then those after it. */
static size_t nth_nearest(const Joiner *joiner, size_t n) {
    return n < joiner->anchor ? joiner->anchor - 1 - n : n;
}

static void take_definition(Joiner *joiner, const Outline *user, const Token *token) {
    if (token->kind != TOKEN_IDENTIFIER || names_find(&joiner->owners, token->text))
        return;
    const size_t *has_prototype = names_find(&user->declared, token->text);
    if (has_prototype && !*has_prototype)
        return;
    for (size_t n = 0; n < joiner->count; n++) {
        size_t index = nth_nearest(joiner, n);
        if (is_free(joiner, index) && names_find(&joiner->pieces[index].outline.defined, token->text)) {
            take(joiner, index, false);
            return;
        }
    }
}

/* A block is a file when the end of its lead-in or its first line names it. */
static bool is_file(const Piece *piece, const char *name) {
    enum {
        HEADING_BYTES = 160
    };
    Text lead_in = piece->block.lead_in;
    lead_in =
        text_slice(lead_in, lead_in.size > HEADING_BYTES ? lead_in.size - HEADING_BYTES : 0, lead_in.size);
    Text first_line = text_slice(piece->block.text, 0, HEADING_BYTES);
    first_line = text_slice(first_line, 0, text_find(first_line, 0, "\n"));
    return text_find(lead_in, 0, name) < lead_in.size ||
           (text_starts_with(first_line, "/") && text_find(first_line, 0, name) < first_line.size);
}

static void take_header(Joiner *joiner, size_t user, const Directive *directive) {
    Text header = directive_header(directive);
    if (header.size == 0 || directive->tokens[2].text.data[0] != '"' ||
        text_find(header, 0, "/") < header.size)
        return;
    const char *name = arena_string(joiner->arena, header);
    for (size_t index = 0; index < joiner->count; index++) {
        if (index == user || index == joiner->anchor || !is_file(&joiner->pieces[index], name))
            continue;
        if (is_free(joiner, index))
            take(joiner, index, false);
        if (joiner->is_taken[index])
            names_add(&joiner->headers, header);
        return;
    }
}

static void take_needs(Joiner *joiner, size_t user) {
    const Outline *outline = &joiner->pieces[user].outline;
    const Tokens *tokens = &outline->code.all;
    for (size_t i = 0; i < outline->code.directive_count; i++)
        take_header(joiner, user, &outline->code.directives[i]);
    for (size_t i = 0; i < tokens->count; i++)
        if (i == 0 || !token_is_any(&tokens->items[i - 1], ". ->"))
            take_definition(joiner, outline, &tokens->items[i]);
}

static bool redefines_function(const Joiner *joiner, const Piece *piece) {
    for (size_t i = 0; i < piece->outline.count; i++)
        if (item_is_function(&piece->outline.items[i]) &&
            names_find(&joiner->owners, piece->outline.items[i].name))
            return true;
    return false;
}

/* A later copy of a function is an explanation or an option, unless the prose calls it a correction. */
static bool is_correction(const Joiner *joiner, const Piece *piece) {
    static const char *const phrases[] = {
        "fix",      "fixed", "corrected", "correction", "correct version", "replace", "updated", "revised",
        "actually", "wait",  "should be", "bug",        "mistake",         "oops",    "final"};
    if (is_abridged(piece) || !redefines_function(joiner, piece))
        return false;
    Text words = phrase_words(joiner->arena, piece->block.lead_in);
    for (size_t i = 0; i < COUNT_OF(phrases); i++)
        if (phrase_find(words, phrases[i]) < words.size)
            return true;
    return false;
}

static bool is_preamble(const Piece *piece) {
    const Code *code = &piece->outline.code;
    return piece->holding == HOLDS_DECLARATIONS && code->directive_count > 0 &&
           directive_header(&code->directives[0]).size > 0;
}

static bool has_include(const Piece *piece) {
    for (size_t i = 0; i < piece->outline.code.directive_count; i++)
        if (directive_header(&piece->outline.code.directives[i]).size > 0)
            return true;
    return false;
}

static void choose_pieces(Joiner *joiner) {
    const Piece *pieces = joiner->pieces;
    take(joiner, joiner->anchor, false);
    if (is_cut_off(&pieces[joiner->anchor]))
        return;
    size_t served = 0;
    while (served < joiner->taken_count)
        take_needs(joiner, joiner->taken[served++]);
    for (size_t i = joiner->anchor + 1; i < joiner->count; i++) {
        bool exports = names_has(&pieces[i].outline.defined, "PYBIND11_MODULE") &&
                       !names_has(&joiner->owners, "PYBIND11_MODULE");
        if (is_free(joiner, i) && (exports || is_correction(joiner, &pieces[i])))
            take(joiner, i, !exports);
    }
    while (served < joiner->taken_count)
        take_needs(joiner, joiner->taken[served++]);
    bool includes = false;
    for (size_t i = 0; i < joiner->taken_count; i++)
        includes |= has_include(&pieces[joiner->taken[i]]);
    /* Without includes of their own, the pieces rely on the last that an earlier block had. */
    for (size_t i = joiner->anchor; i-- > 0 && !includes;) {
        includes = is_free(joiner, i) && has_include(&pieces[i]);
        if (includes && (is_preamble(&pieces[i]) || redefines_function(joiner, &pieces[i])))
            take(joiner, i, false);
    }
}

typedef struct {
    const Joiner *joiner;
    Buffer *source;
    bool *is_written;
} Writer;

static void write_piece(Writer *writer, size_t index);

/* Writes the text up to `end`, less the includes of files that are blocks. */
static void write_text(Writer *writer, const Code *code, size_t *at, size_t end, size_t *directive) {
    for (; *directive < code->directive_count && code->directives[*directive].tokens->start < end;
         ++*directive) {
        const Directive *include = &code->directives[*directive];
        if (include->tokens->start < *at || !names_find(&writer->joiner->headers, directive_header(include)))
            continue;
        buffer_append(writer->source, text_slice(code->source, *at, include->tokens->start));
        *at = include->tokens[include->count - 1].end;
    }
    buffer_append(writer->source, text_slice(code->source, *at, end));
    *at = end;
}

/* A definition that another piece overrules is left out, and a correction goes in its place. */
static void write_piece(Writer *writer, size_t index) {
    const Joiner *joiner = writer->joiner;
    if (!joiner->is_taken[index] || writer->is_written[index])
        return;
    writer->is_written[index] = true;
    const Outline *outline = &joiner->pieces[index].outline;
    const Code *code = &outline->code;
    size_t at = 0;
    size_t directive = 0;
    for (size_t i = 0; i < outline->count; i++) {
        const Item *item = &outline->items[i];
        const size_t *owner = names_find(&joiner->owners, item->name);
        if (owner == NULL || *owner == index || item->kind == ITEM_PROTOTYPE)
            continue;
        write_text(writer, code, &at, code->tokens[item->span.first].start, &directive);
        at = code->tokens[item->span.end - 1].end;
        if (*owner > joiner->anchor)
            write_piece(writer, *owner);
    }
    write_text(writer, code, &at, code->source.size, &directive);
    if (joiner->taken_count > 1)
        buffer_append_string(writer->source, text_ends_with(code->source, "\n") ? "\n" : "\n\n");
}

/* A later piece comes before the anchor when the anchor needs it, and after it when it needs the anchor. */
static bool needs_anchor(const Joiner *joiner, size_t index) {
    const Outline *outline = &joiner->pieces[index].outline;
    for (size_t i = 0; i < outline->code.count; i++) {
        const Token *token = &outline->code.tokens[i];
        const size_t *owner = names_find(&joiner->owners, token->text);
        if (owner && *owner == joiner->anchor && !names_find(&outline->declared, token->text))
            return true;
    }
    return false;
}

static Text write_source(const Joiner *joiner) {
    SCOPED_BUFFER(source);
    Writer writer = {joiner, &source, ARENA_ARRAY(joiner->arena, bool, joiner->count)};
    for (size_t i = 0; i < joiner->count; i++) {
        bool is_early =
            i < joiner->anchor || (i > joiner->anchor && joiner->is_taken[i] && !needs_anchor(joiner, i) &&
                                   !is_correction(joiner, &joiner->pieces[i]));
        if (is_early)
            write_piece(&writer, i);
    }
    for (size_t i = joiner->anchor; i < joiner->count; i++)
        write_piece(&writer, i);
    return arena_text(joiner->arena, buffer_text(&source));
}

static const char *list_numbers(const Joiner *joiner) {
    SCOPED_BUFFER(list);
    for (size_t i = 0, listed = 0; i < joiner->count; i++) {
        if (!joiner->is_taken[i])
            continue;
        listed++;
        const char *separator = listed == 1 ? "" : listed == joiner->taken_count ? " and " : ", ";
        buffer_format(&list, "%s%zu", separator, joiner->pieces[i].number);
    }
    return arena_string(joiner->arena, buffer_text(&list));
}

Joined join_pieces(Arena *arena, const Piece *pieces, size_t count) {
    size_t anchor = choose_anchor(pieces, count);
    if (count == 0 || pieces[anchor].holding < HOLDS_FUNCTION)
        return (Joined){.source = text_of("")};
    Joiner joiner = {
        .arena = arena,
        .pieces = pieces,
        .count = count,
        .anchor = anchor,
        .is_taken = ARENA_ARRAY(arena, bool, count),
        .taken = ARENA_ARRAY(arena, size_t, count),
        .owners = {.arena = arena},
        .headers = {.arena = arena},
    };
    choose_pieces(&joiner);
    return (Joined){
        .source = write_source(&joiner),
        .holding = pieces[anchor].holding,
        .numbers = list_numbers(&joiner),
        .count = joiner.taken_count,
        .ends_response = pieces[anchor].block.ends_response,
    };
}
