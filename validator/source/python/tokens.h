/* Splits Python into tokens, with its indentation as tokens too. */
#pragma once

#include "base/arena.h"

typedef enum {
    PYTHON_NAME, /* Keywords too. */
    PYTHON_NUMBER,
    PYTHON_STRING, /* With its prefix and quotes. */
    PYTHON_OPERATOR,
    PYTHON_STRAY,
    PYTHON_NEWLINE,
    PYTHON_INDENT,
    PYTHON_DEDENT,
    PYTHON_END,
} PythonTokenKind;

typedef struct {
    PythonTokenKind kind;
    Text text;
    int line;
} PythonToken;

typedef struct {
    PythonToken *items; /* The last is a PYTHON_END. */
    size_t count;
    bool is_unfinished; /* The text ends inside a bracket or a string of several lines. */
} PythonTokens;

PythonTokens python_tokens(Arena *arena, Text text);
