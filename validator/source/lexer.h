/* Splits C++ and CUDA into tokens. Comments and line splices vanish; every token knows its place. */
#pragma once

#include "base/arena.h"

typedef enum {
    TOKEN_IDENTIFIER, /* Keywords too. */
    TOKEN_NUMBER,
    TOKEN_STRING, /* With its prefix and quotes; raw strings too. */
    TOKEN_CHARACTER,
    TOKEN_HEADER_NAME, /* The <...> or "..." of an #include or a __has_include. */
    TOKEN_PUNCTUATOR,  /* The longest match, with <<< and >>> among them. */
    TOKEN_STRAY,       /* A byte that starts no token, or the rest of a line after a quote that stays open. */
    TOKEN_END,
} TokenKind;

typedef struct {
    TokenKind kind;
    Text text;         /* Without splices, and with a digraph as the token that it stands for. */
    size_t start, end; /* Its bytes in the source. */
    int line;
    bool in_directive;
    bool starts_directive; /* The # itself. */
} Token;

typedef struct {
    Token *items; /* items[count] is a TOKEN_END. */
    size_t count;
    const char *unclosed; /* "comment", "string" or the like, when one never ends; else NULL. */
    int unclosed_line;
} Tokens;

Tokens lex(Arena *arena, Text source);

bool token_is(const Token *token, const char *spelling);

/* Whether the token is one of `spellings`, which single spaces separate. */
bool token_is_any(const Token *token, const char *spellings);
bool word_is_any(Text word, const char *spellings);

/* The index of the token that closes the (, [, { or <<< at `open`, or tokens->count when none does. A bracket
 * in a directive closes within it, and one outside ignores directives. */
size_t tokens_closing(const Tokens *tokens, size_t open);
