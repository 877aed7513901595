#include "base/buffer.h"
#include "validator/source/python/parser.h"

enum {
    MOST_DECORATORS = 8
};

typedef struct {
    Parser parser;
    int first_invalid_line;
    int invalid_line; /* As in a PythonFile. */
} FileParser;

static Node *plain_node(Parser *parser, NodeKind kind) {
    return node_new(parser, kind, text_of(""));
}

static bool accept_kind(Parser *parser, PythonTokenKind kind) {
    bool sees = !parser->has_failed && parser->next->kind == kind;
    parser->next += sees;
    return sees;
}

static bool at_statement_end(const Parser *parser) {
    return parser->has_failed || parser->next->kind == PYTHON_NEWLINE || parser_sees(parser, ";");
}

static Text parse_dotted_name(Parser *parser) {
    SCOPED_BUFFER(path);
    while (parser_accept(parser, "."))
        continue;
    buffer_append(&path, parser_name(parser));
    while (parser_accept(parser, "."))
        buffer_format(&path, ".%s", arena_string(parser->arena, parser_name(parser)));
    return arena_text(parser->arena, text_cut(buffer_text(&path), 200));
}

/* `import a.b` binds a; `import a.b as c` and `from a import b` bind the whole path. */
static Node *parse_import(Parser *parser, Text package) {
    Node *block = plain_node(parser, NODE_BLOCK);
    bool is_bracketed = parser_accept(parser, "(");
    while (!parser_accept(parser, "*") && !parser_sees(parser, ")")) {
        Text path = parse_dotted_name(parser);
        Text name = text_slice(path, 0, text_find(path, 0, "."));
        if (parser_accept(parser, "as"))
            name = parser_name(parser);
        else
            path = name;
        if (package.size > 0)
            path = text_of(arena_format(parser->arena, "%.*s.%.*s", TEXT_ARGS(package), TEXT_ARGS(path)));
        node_add(block, node_add(node_new(parser, NODE_IMPORT, name), node_new(parser, NODE_NAME, path)));
        if (!parser_accept(parser, ","))
            break;
    }
    if (is_bracketed)
        parser_expect(parser, ")");
    return block;
}

/* `a += b` becomes `a = a + b`. */
static Node *parse_assignment(Parser *parser) {
    Node *left = parse_expressions(parser);
    if (parser_accept(parser, ":")) {
        parse_expression(parser);
        if (!parser_sees(parser, "="))
            return plain_node(parser, NODE_BLOCK);
    }
    Node *assignment = plain_node(parser, NODE_ASSIGN);
    Text operator= parser->next->text;
    if (parser_accept(parser, "+= -= *= /= //= %= **= <<= >>= &= |= ^= @=")) {
        Node *operand = plain_node(parser, left->kind);
        *operand = *left;
        Node *value =
            node_add(node_new(parser, NODE_BINARY, text_slice(operator, 0, operator.size - 1)), operand);
        return node_add(node_add(assignment, node_add(value, parse_expressions(parser))), left);
    }
    if (!parser_sees(parser, "="))
        return left;
    for (; parser_accept(parser, "="); left = parse_expressions(parser))
        node_add(assignment, left);
    left->next = assignment->first;
    assignment->first = left;
    return assignment;
}

static Node *parse_simple_statement(Parser *parser) {
    if (parser_accept(parser, "pass break continue"))
        return plain_node(parser, NODE_BLOCK);
    if (parser_accept(parser, "import"))
        return parse_import(parser, text_of(""));
    if (parser_accept(parser, "from")) {
        Text package = parse_dotted_name(parser);
        parser_expect(parser, "import");
        return parse_import(parser, package);
    }
    if (parser_accept(parser, "global nonlocal")) {
        Node *block = plain_node(parser, NODE_BLOCK);
        do
            node_add(block, node_new(parser, NODE_GLOBAL, parser_name(parser)));
        while (parser_accept(parser, ","));
        return block;
    }
    NodeKind kind = parser_sees(parser, "return")   ? NODE_RETURN
                    : parser_sees(parser, "raise")  ? NODE_RAISE
                    : parser_sees(parser, "assert") ? NODE_ASSERT
                                                    : NODE_OPAQUE;
    if (!parser_accept(parser, "return raise assert del yield"))
        return parse_assignment(parser);
    Node *statement = plain_node(parser, kind);
    if (!at_statement_end(parser) || kind == NODE_ASSERT)
        node_add(statement, kind == NODE_ASSERT ? parse_expression(parser) : parse_expressions(parser));
    if (parser_accept(parser, ", from"))
        parse_expression(parser);
    return statement;
}

static Node *parse_line(Parser *parser) {
    Node *block = plain_node(parser, NODE_BLOCK);
    do
        node_add(block, parse_simple_statement(parser));
    while (parser_accept(parser, ";") && !at_statement_end(parser));
    parser->has_failed |= !accept_kind(parser, PYTHON_NEWLINE);
    return block;
}

static Node *parse_statements(FileParser *file);

/* suite: ':' (line | NEWLINE INDENT statements DEDENT) */
static Node *parse_suite(FileParser *file) {
    Parser *parser = &file->parser;
    parser_expect(parser, ":");
    if (!accept_kind(parser, PYTHON_NEWLINE))
        return parse_line(parser);
    parser->has_failed |= !accept_kind(parser, PYTHON_INDENT);
    if (parser->has_failed)
        return plain_node(parser, NODE_BLOCK);
    Node *block = parse_statements(file);
    accept_kind(parser, PYTHON_DEDENT);
    return block;
}

static Node *parse_optional_suite(FileParser *file, const char *keyword) {
    return parser_accept(&file->parser, keyword) ? parse_suite(file) : plain_node(&file->parser, NODE_BLOCK);
}

static Node *parse_if(FileParser *file) {
    Parser *parser = &file->parser;
    Node *first = plain_node(parser, NODE_IF);
    for (Node *branch = first;; branch = branch->last) {
        node_add(branch, parse_expression(parser));
        node_add(branch, parse_suite(file));
        if (!parser_accept(parser, "elif")) {
            node_add(branch, parse_optional_suite(file, "else"));
            return first;
        }
        node_add(branch, plain_node(parser, NODE_IF));
    }
}

static Node *parse_try(FileParser *file) {
    Parser *parser = &file->parser;
    Node *statement = node_add(plain_node(parser, NODE_TRY), parse_suite(file));
    Node *first_handler = NULL;
    while (parser_accept(parser, "except")) {
        if (!parser_sees(parser, ":"))
            parse_expression(parser);
        if (parser_accept(parser, "as"))
            parser_name(parser);
        Node *handler = parse_suite(file);
        first_handler = first_handler ? first_handler : handler;
    }
    node_add(statement, first_handler ? first_handler : plain_node(parser, NODE_RAISE));
    node_add(statement, parse_optional_suite(file, "else"));
    return node_add(statement, parse_optional_suite(file, "finally"));
}

/* `with a as b:` is read as `b = a` and then its block. */
static Node *parse_with(FileParser *file) {
    Parser *parser = &file->parser;
    Node *block = plain_node(parser, NODE_BLOCK);
    do {
        Node *assignment = node_add(plain_node(parser, NODE_ASSIGN), parse_expression(parser));
        node_add(block,
                 parser_accept(parser, "as") ? node_add(assignment, parse_expression(parser)) : assignment);
    } while (parser_accept(parser, ","));
    return node_add(block, parse_suite(file));
}

static Node *parse_function(FileParser *file, Node *decorators) {
    Parser *parser = &file->parser;
    Node *function = node_add(node_new(parser, NODE_FUNCTION, parser_name(parser)), decorators);
    Node *parameters = plain_node(parser, NODE_SEQUENCE);
    parser_expect(parser, "(");
    while (!parser->has_failed && !parser_accept(parser, ")")) {
        bool is_starred = parser_accept(parser, "* ** /");
        if (parser_accept(parser, ",") || (is_starred && parser_sees(parser, ")")))
            continue;
        Node *parameter = node_new(parser, is_starred ? NODE_STARRED : NODE_KEYWORD, parser_name(parser));
        if (parser_accept(parser, ":"))
            parse_expression(parser);
        node_add(parameters,
                 parser_accept(parser, "=") ? node_add(parameter, parse_expression(parser)) : parameter);
    }
    if (parser_accept(parser, "->"))
        parse_expression(parser);
    return node_add(node_add(function, parameters), parse_suite(file));
}

static Node *parse_definition(FileParser *file) {
    Parser *parser = &file->parser;
    Node *decorators = plain_node(parser, NODE_SEQUENCE);
    for (int count = 0; count < MOST_DECORATORS && parser_accept(parser, "@"); count++) {
        node_add(decorators, parse_expression(parser));
        parser->has_failed |= !accept_kind(parser, PYTHON_NEWLINE);
    }
    if (parser_accept(parser, "def"))
        return parse_function(file, decorators);
    parser_expect(parser, "class");
    Node *class = node_new(parser, NODE_CLASS, parser_name(parser));
    Node *bases = plain_node(parser, NODE_SEQUENCE);
    node_add(class, parser_accept(parser, "(") ? parse_arguments(parser, bases, ")") : bases);
    return node_add(class, parse_suite(file));
}

static Node *parse_statement(FileParser *file) {
    Parser *parser = &file->parser;
    if (parser_sees(parser, "@ def class"))
        return parse_definition(file);
    if (parser_accept(parser, "if"))
        return parse_if(file);
    if (parser_accept(parser, "try"))
        return parse_try(file);
    if (parser_accept(parser, "with"))
        return parse_with(file);
    if (!parser_accept(parser, "for while"))
        return parse_line(parser);
    Node *loop = node_add(plain_node(parser, NODE_LOOP), parse_expressions(parser));
    node_add(loop, parse_suite(file));
    return node_add(loop, parse_optional_suite(file, "else"));
}

/* Skips the rest of the line, and the block under it. */
static void recover(Parser *parser, const PythonToken *start) {
    size_t depth = 0;
    for (; parser->next->kind != PYTHON_END; parser->next++) {
        bool is_past_line = parser->next > start && (parser->next[-1].kind == PYTHON_NEWLINE ||
                                                     parser->next[-1].kind == PYTHON_DEDENT);
        if (depth == 0 && is_past_line && parser->next->kind != PYTHON_INDENT)
            break;
        depth += parser->next->kind == PYTHON_INDENT;
        depth -= depth > 0 && parser->next->kind == PYTHON_DEDENT;
    }
    parser->has_failed = false;
}

/* Prose after the code is harmless, so an invalid line counts only inside a block or before a definition. */
static Node *parse_statements(FileParser *file) {
    Parser *parser = &file->parser;
    Node *block = plain_node(parser, NODE_BLOCK);
    bool is_nested = parser->depth++ > 0;
    while (parser->next->kind != PYTHON_END && !(is_nested && parser->next->kind == PYTHON_DEDENT)) {
        const PythonToken *start = parser->next;
        Node *statement = parse_statement(file);
        if (parser->has_failed) {
            statement = plain_node(parser, NODE_INVALID);
            file->first_invalid_line = file->first_invalid_line ? file->first_invalid_line : start->line;
            recover(parser, start);
        }
        if (is_nested || statement->kind == NODE_FUNCTION || statement->kind == NODE_CLASS)
            file->invalid_line = file->first_invalid_line;
        node_add(block, statement);
    }
    parser->depth--;
    return block;
}

PythonFile python_parse(Arena *arena, Text text) {
    PythonTokens tokens = python_tokens(arena, text);
    FileParser file = {.parser = {.arena = arena, .next = tokens.items}};
    const Node *block = parse_statements(&file);
    return (PythonFile){block, tokens, file.invalid_line};
}
