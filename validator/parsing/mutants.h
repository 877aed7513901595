/* Mutants: the slips that kernels really have, made one at a time. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    uint64_t start, end; /* The bytes of the source that it replaces. */
    const char *replacement;
    const char *description; /* "if (i {< -> <=} n)" */
} Mutation;

typedef struct {
    Mutation *items;
    size_t count;
} Mutations;

/* Each small change of one token in the functions that `solve` may reach. */
Mutations mutations_of(Arena *arena, Text source);
