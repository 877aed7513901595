/* Cuts an answer into its blocks of code. Models break Markdown's rules for fences all the time, so this
 * reads fences as they are meant and not as CommonMark defines them. */
#pragma once

#include "base/arena.h"

typedef struct {
    Text text;
    Text label;         /* The first word after the opening fence, in lower case; may be empty. */
    Text lead_in;       /* The prose since the block before. */
    bool is_unclosed;   /* Its fence opens and never closes. */
    bool ends_response; /* Nothing follows it, not even a closing fence. */
} Block;

typedef struct {
    Block *items;
    size_t count;
} Blocks;

/* Between ``` or ~~~ fences, however they are indented, and whether or not they stand alone on their line. */
Blocks fenced_blocks(Arena *arena, Text answer);

/* The runs of C++ or Python lines among prose, tags and stray fences. */
Blocks plain_blocks(Arena *arena, Text answer);

/* Without the indentation that all its lines share. */
Text dedent(Arena *arena, Text text);

/* Whether a line of it starts as only Python's do. */
bool looks_like_python(Text text);
