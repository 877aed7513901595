#include "validator/source/lexer.h"
#include "validator/source/python/parser.h"

static const char keywords[] =
    "and as assert break class continue def del elif else except finally for from global if "
    "import in is nonlocal or pass raise return try while with";

/* From the loosest to the tightest. */
static const char *const binary_operators[] = {
    "or", "and", "< > <= >= == != in is not", "|", "^", "&", "<< >>", "+ -", "* / // % @"};
enum {
    COMPARISON = 2, /* The level of the comparisons. */
    LONGEST_NAME = 200
};

Node *node_new(Parser *parser, NodeKind kind, Text text) {
    Node *node = ARENA_NEW(parser->arena, Node);
    *node = (Node){.kind = kind, .text = text, .line = parser->next->line};
    return node;
}

Node *node_add(Node *parent, Node *child) {
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    return parent;
}

bool parser_sees(const Parser *parser, const char *spellings) {
    const PythonToken *token = parser->next;
    return !parser->has_failed && (token->kind == PYTHON_NAME || token->kind == PYTHON_OPERATOR) &&
           word_is_any(token->text, spellings);
}

bool parser_accept(Parser *parser, const char *spellings) {
    bool sees = parser_sees(parser, spellings);
    parser->next += sees;
    return sees;
}

void parser_expect(Parser *parser, const char *spellings) {
    parser->has_failed |= !parser_accept(parser, spellings);
}

Text parser_name(Parser *parser) {
    parser->has_failed |= parser->next->kind != PYTHON_NAME || parser->next->text.size > LONGEST_NAME ||
                          parser_sees(parser, keywords);
    return parser->has_failed ? text_of("") : parser->next++->text;
}

static Node *node_over(Parser *parser, NodeKind kind, Text text, Node *child) {
    return node_add(node_new(parser, kind, text), child);
}

static Node *parse_binary(Parser *parser, size_t level);

/* item: [* | **] expression [comprehension] | name = expression | slice | key : value */
static Node *parse_item(Parser *parser) {
    if (parser->next->kind == PYTHON_NAME && text_is(parser->next[1].text, "=")) {
        Text name = parser_name(parser);
        parser_expect(parser, "=");
        return node_over(parser, NODE_KEYWORD, name, parse_expression(parser));
    }
    Node *item =
        parser_sees(parser, ":") ? node_new(parser, NODE_OPAQUE, text_of("")) : parse_expression(parser);
    if (parser_sees(parser, ": := for"))
        item = node_over(parser, NODE_OPAQUE, text_of(""), item);
    while (parser_accept(parser, ": := for if")) {
        bool is_loop = text_is(parser->next[-1].text, "for");
        while (is_loop && (parser_accept(parser, ", ( )") ||
                           (!parser_sees(parser, "in") && parser_name(parser).size > 0)))
            continue;
        if (is_loop)
            parser_expect(parser, "in");
        if (!parser_sees(parser, ": , ]"))
            node_add(item, is_loop ? parse_binary(parser, 0) : parse_expression(parser));
    }
    return item;
}

Node *parse_arguments(Parser *parser, Node *parent, const char *closer) {
    while (!parser->has_failed && !parser_accept(parser, closer)) {
        node_add(parent, parse_item(parser));
        if (!parser_sees(parser, closer))
            parser_expect(parser, ",");
    }
    return parent;
}

/* One item without a comma is that item, in parentheses and as an index. */
static Node *parse_group(Parser *parser, const char *closer) {
    Node *group = parse_arguments(parser, node_new(parser, NODE_SEQUENCE, text_of("")), closer);
    bool is_single = !parser->has_failed && group->first && group->first == group->last &&
                     !text_is(parser->next[-2].text, ",");
    return is_single ? group->first : group;
}

/* atom: number | string+ | name | (items) | [items] | {items} | ... */
static Node *parse_atom(Parser *parser) {
    if (parser_accept(parser, "("))
        return parse_group(parser, ")");
    if (parser_accept(parser, "["))
        return parse_arguments(parser, node_new(parser, NODE_SEQUENCE, text_of("")), "]");
    if (parser_accept(parser, "{"))
        return parse_arguments(parser, node_new(parser, NODE_OPAQUE, text_of("")), "}");
    if (parser_accept(parser, "..."))
        return node_new(parser, NODE_OPAQUE, text_of(""));
    if (!parser->has_failed && parser->next->kind == PYTHON_NUMBER)
        return node_new(parser, NODE_NUMBER, parser->next++->text);
    if (parser->has_failed || parser->next->kind != PYTHON_STRING)
        return node_new(parser, NODE_NAME, parser_name(parser));
    Node *string = node_new(parser, NODE_STRING, parser->next++->text);
    while (parser->next->kind == PYTHON_STRING)
        node_add(string, node_new(parser, NODE_STRING, parser->next++->text));
    return string;
}

/* primary: atom (.name | (arguments) | [index])* */
static Node *parse_primary(Parser *parser) {
    Node *node = parse_atom(parser);
    for (;;) {
        if (parser_accept(parser, "."))
            node = node_over(parser, NODE_ATTRIBUTE, parser_name(parser), node);
        else if (parser_accept(parser, "("))
            node = parse_arguments(parser, node_over(parser, NODE_CALL, text_of(""), node), ")");
        else if (parser_accept(parser, "["))
            node = node_add(node_over(parser, NODE_INDEX, text_of(""), node), parse_group(parser, "]"));
        else
            return node;
    }
}

/* unary: (- | + | ~ | * | **) unary | not comparison | primary [** unary] */
static Node *parse_unary(Parser *parser) {
    parser->has_failed |= ++parser->depth > DEEPEST_PYTHON;
    Text operator= parser->next->text;
    Node *node;
    if (parser_accept(parser, "- + ~"))
        node = node_over(parser, NODE_UNARY, operator, parse_unary(parser));
    else if (parser_accept(parser, "* **"))
        node = node_over(parser, NODE_STARRED, operator, parse_unary(parser));
    else if (parser_accept(parser, "not"))
        node = node_over(parser, NODE_UNARY, operator, parse_binary(parser, COMPARISON));
    else
        node = parse_primary(parser);
    if (parser_accept(parser, "**"))
        node = node_add(node_over(parser, NODE_BINARY, text_of("**"), node), parse_unary(parser));
    parser->depth--;
    return node;
}

/* `is not` and `not in` become the negation of `is` and `in`. A chain such as a < b < c is opaque. */
static Node *parse_binary(Parser *parser, size_t level) {
    if (level == COUNT_OF(binary_operators))
        return parse_unary(parser);
    Node *node = parse_binary(parser, level + 1);
    for (int count = 0; parser_accept(parser, binary_operators[level]); count++) {
        Text operator= parser->next[-1].text;
        bool is_negated =
            text_is(operator, "not") || (text_is(operator, "is") && parser_accept(parser, "not"));
        if (text_is(operator, "not")) {
            parser_expect(parser, "in");
            operator= text_of("in");
        }
        NodeKind kind = level == COMPARISON && count > 0 ? NODE_OPAQUE : NODE_BINARY;
        node = node_add(node_over(parser, kind, operator, node), parse_binary(parser, level + 1));
        if (is_negated)
            node = node_over(parser, NODE_UNARY, text_of("not"), node);
    }
    return node;
}

static Node *parse_lambda(Parser *parser) {
    while (!parser->has_failed && !parser_accept(parser, ":")) {
        if (parser_accept(parser, "="))
            parse_expression(parser);
        else if (!parser_accept(parser, ", * **"))
            parser_name(parser);
    }
    return node_over(parser, NODE_OPAQUE, text_of("lambda"), parse_expression(parser));
}

/* The `if` of a comprehension has no `else`. */
Node *parse_expression(Parser *parser) {
    parser->has_failed |= ++parser->depth > DEEPEST_PYTHON;
    Node *node = parser_accept(parser, "lambda") ? parse_lambda(parser) : parse_binary(parser, 0);
    if (parser_accept(parser, "if")) {
        node = node_add(node_over(parser, NODE_CONDITIONAL, text_of(""), parse_binary(parser, 0)), node);
        node_add(node, parser_accept(parser, "else") ? parse_expression(parser)
                                                     : node_new(parser, NODE_OPAQUE, text_of("")));
    }
    parser->depth--;
    return node;
}

Node *parse_expressions(Parser *parser) {
    Node *node = parse_expression(parser);
    if (parser_sees(parser, ","))
        node = node_over(parser, NODE_SEQUENCE, text_of(""), node);
    while (parser_accept(parser, ",") && parser->next->kind != PYTHON_NEWLINE && !parser_sees(parser, "= :"))
        node_add(node, parse_expression(parser));
    return node;
}

const Node *python_parse_expression(Arena *arena, Text text) {
    Parser parser = {.arena = arena, .next = python_tokens(arena, text_trim(text)).items};
    const Node *node = parse_expression(&parser);
    return !parser.has_failed && parser.next->kind == PYTHON_NEWLINE ? node : NULL;
}
