/* From .file and .loc to lines of the candidate's source.
 *
 * Inlined code has a .loc whose inlined_at repeats the position of an earlier .loc, which may itself have
 * been inlined. An instruction gets the innermost line of that chain that lies in the source. */
#include "validator/ptx/parser.h"

typedef struct {
    uint64_t file, line, column;
} Position;

static const Text NO_NAME = {"", 0};

/* The .file directives come after the code that cites them. */
void ptx_find_source_files(PtxParser *parser) {
    PtxTokens saved = parser->tokens;
    Text source = saved.source;
    Error ignored;
    for (size_t at = text_find(source, 0, ".file"); at < source.size;) {
        Text rest = text_slice(source, at, source.size), line;
        text_next_line(&rest, &line);
        parser->tokens = ptx_tokens_of(line, &ignored);
        ptx_expect(&parser->tokens, ".file");
        uint64_t number = ptx_read_integer(parser);
        Text path = ptx_take_kind(&parser->tokens, PTX_TOKEN_STRING);
        if (text_is(path, "\"" PTX_SOURCE_FILE "\"") || text_ends_with(path, "/" PTX_SOURCE_FILE "\""))
            table_set(&parser->source_files, number, NO_NAME, parser);
        at = text_find(source, at + line.size, ".file");
    }
    parser->tokens = saved;
}

static Position read_position(PtxParser *parser) {
    Position position;
    position.file = ptx_read_integer(parser);
    position.line = ptx_read_integer(parser);
    position.column = ptx_read_integer(parser);
    return position;
}

static uint64_t key_of(Position position) {
    return position.file << 48 ^ position.line << 20 ^ position.column;
}

static bool is_in_source(const PtxParser *parser, Position position) {
    return table_get(&parser->source_files, position.file, NO_NAME) != NULL && position.line <= INT32_MAX;
}

static int source_line(const PtxParser *parser, Position position) {
    if (is_in_source(parser, position))
        return (int)position.line;
    const int *line = table_get(&parser->locations, key_of(position), NO_NAME);
    return line ? *line : 0;
}

static void remember(PtxParser *parser, Position position, int line) {
    int *stored = table_get(&parser->locations, key_of(position), NO_NAME);
    if (stored == NULL) {
        stored = ARENA_NEW(parser->scratch, int);
        table_set(&parser->locations, key_of(position), NO_NAME, stored);
    }
    *stored = line;
}

/* ".loc" position ("," "function_name" name offset? | "," "inlined_at" position)* */
void ptx_read_location(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    ptx_take(tokens);
    Position position = read_position(parser);
    int line = 0;
    while (ptx_accept(tokens, ",")) {
        if (ptx_accept(tokens, "inlined_at")) {
            line = source_line(parser, read_position(parser));
        } else {
            ptx_expect(tokens, "function_name");
            ptx_take(tokens);
            ptx_read_offset(parser);
        }
    }
    if (is_in_source(parser, position))
        line = (int)position.line;
    else
        remember(parser, position, line);
    /* Code that the optimiser merged has line 0, and the line before it is the nearest that is known. */
    if (line != 0)
        parser->body->line = line;
}
