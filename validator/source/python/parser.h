/* What the parsers of Python's expressions and statements share. After a failure they take no more tokens,
 * until the statement's parser recovers. */
#pragma once

#include "validator/source/python/tree.h"

enum {
    DEEPEST_PYTHON = 100
};

typedef struct {
    Arena *arena;
    const PythonToken *next;
    int depth;
    bool has_failed;
} Parser;

Node *node_new(Parser *parser, NodeKind kind, Text text);

/* Gives the parent. */
Node *node_add(Node *parent, Node *child);

/* `spellings` are keywords or operators, with single spaces between them. */
bool parser_sees(const Parser *parser, const char *spellings);
bool parser_accept(Parser *parser, const char *spellings);
void parser_expect(Parser *parser, const char *spellings);
Text parser_name(Parser *parser);

Node *parse_expression(Parser *parser);

/* One expression, or several between commas as a sequence. */
Node *parse_expressions(Parser *parser);

/* Up to and including `closer`, as children of `parent`. */
Node *parse_arguments(Parser *parser, Node *parent, const char *closer);
