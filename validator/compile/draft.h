/* A source with pending changes to its tokens. However it is changed, each token stays on its line. */
#pragma once

#include "validator/compile/nvrtc_library.h"
#include "validator/compile/space_map.h"

typedef struct {
    Arena *arena;
    Text source;
    Tokens tokens;
    SpaceMap map;
    Strings includes;          /* The header names that it spells out. */
    const char **replacements; /* For each token, or NULL. */
    int *columns;              /* Of each token in the last rendering, from 0. */
    int dynamic_global_count;  /* Globals that the entry must initialise first. */
    bool needs_cxx20;          /* For designated initialisers, which nvcc takes from GCC in C++17. */
} Draft;

Draft draft_of(Arena *arena, Text source);

/* How the token now reads. */
const char *draft_spelling(const Draft *draft, size_t token);

/* Tokens [first, end) as they now read, on one line. */
const char *draft_join(const Draft *draft, size_t first, size_t end);

/* Puts the text, which holds no line break, in place of tokens [first, end). */
void draft_replace(Draft *draft, size_t first, size_t end, const char *text);

void draft_insert_before(Draft *draft, size_t token, const char *text);

const char *draft_render(Draft *draft);

/* The token at a place in the last rendering, or the token count when that line has none. */
size_t draft_token_at(const Draft *draft, int line, int column);

/* A header name without its quotes or angle brackets. */
const char *header_name_of(Arena *arena, const Token *token);

/* The message, and then the line of the source that it is about. */
const char *draft_quote_line(const Draft *draft, int line, const char *message);
