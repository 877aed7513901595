/* The syntax tree of the Python that model files use. What it has no node for is opaque, and a statement that
 * does not parse is invalid; neither stops the parse. */
#pragma once

#include "validator/source/python/tokens.h"

/* Each kind lists its text and its children. */
typedef enum {
    NODE_NAME,        /* name */
    NODE_NUMBER,      /* literal */
    NODE_STRING,      /* literal; the literals that stand next to it */
    NODE_SEQUENCE,    /* ; the items of a list or a tuple */
    NODE_ATTRIBUTE,   /* name; object */
    NODE_INDEX,       /* ; object, index */
    NODE_CALL,        /* ; callee, arguments */
    NODE_KEYWORD,     /* name; the value of an argument, or the default of a parameter if it has one */
    NODE_STARRED,     /* "*" or "**"; operand */
    NODE_UNARY,       /* operator; operand */
    NODE_BINARY,      /* operator; left, right */
    NODE_CONDITIONAL, /* ; condition, value if true, value if false */
    NODE_OPAQUE,      /* ; the parts of a lambda, comprehension, dictionary or slice */
    NODE_BLOCK,       /* ; statements */
    NODE_ASSIGN,      /* ; value, targets */
    NODE_IF,          /* ; condition, block, block */
    NODE_LOOP,        /* ; the head's parts, blocks */
    NODE_TRY,         /* ; body, first handler, else, finally */
    NODE_FUNCTION,    /* name; decorators, parameters, body */
    NODE_CLASS,       /* name; bases, body */
    NODE_RETURN,      /* ; value, if any */
    NODE_RAISE,
    NODE_ASSERT, /* ; condition */
    NODE_IMPORT, /* the name that it binds; a name with the dotted path */
    NODE_GLOBAL, /* name */
    NODE_INVALID,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    Text text;
    int line;
    struct Node *first, *last, *next;
} Node;

typedef struct {
    const Node *block;
    PythonTokens tokens;
    int invalid_line; /* Of the first invalid statement that valid definitions follow or enclose, or 0. */
} PythonFile;

PythonFile python_parse(Arena *arena, Text text);

/* For the fields of an f-string. NULL when it does not parse. */
const Node *python_parse_expression(Arena *arena, Text text);
