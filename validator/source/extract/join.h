/* Makes one source out of a response's blocks of C++: the last version of its entry, with whatever that needs
 * from the other blocks, and with the corrections that follow it. */
#pragma once

#include "validator/source/extract/blocks.h"
#include "validator/source/outline/outline.h"

/* How much of a solution a block holds, from least to most. */
typedef enum {
    HOLDS_NOTHING,
    HOLDS_STATEMENTS, /* An excerpt or a usage example. */
    HOLDS_DECLARATIONS,
    HOLDS_FUNCTION,
    HOLDS_KERNEL,
    HOLDS_PROGRAM, /* A main that launches. */
    HOLDS_LAUNCHER,
    HOLDS_SOLVE,
} Holding;

typedef struct {
    Block block;
    size_t number; /* Among all the response's blocks, from 1. */
    Outline outline;
    Holding holding;
    Text usage; /* Its statements outside any function, when they launch a kernel. */
} Piece;

Piece piece_of(Arena *arena, Block block, size_t number);

typedef struct {
    Text source; /* Empty when no piece has a function. */
    Holding holding;
    const char *numbers; /* Of the blocks that were taken: "2", or "1, 2 and 4". */
    size_t count;
    bool ends_response;
} Joined;

Joined join_pieces(Arena *arena, const Piece *pieces, size_t count);
