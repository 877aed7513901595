/* What the GPU engine and its kernels tell each other. This file is both C and CUDA. */
#pragma once

#include "kernels/harness/arithmetic.h"
#include "kernels/harness/values.h"

enum {
    DAMAGE_NAME_BYTES = 40,
    MOST_CHORES = 4
};

typedef struct {
    char text[DAMAGE_NAME_BYTES];
} BufferName;

/* Makes, or checks, a mapping from byte `first` on: it is poison except in bytes [start, start + size), which
 * are its buffer. The buffer holds the recipe's elements, or is left alone when there are none. */
typedef struct {
    Bits address, bytes, first, start, size;
    InputRecipe recipe;
    BufferName name;
    bool checks;
} Chore;

/* On different mappings, for one launch. */
typedef struct {
    Chore items[MOST_CHORES];
    int count;
} Chores;

/* The first thing that a candidate was found to have overwritten. */
typedef struct {
    int is_found;
    BufferName buffer;
    long long offset, size; /* In bytes, from the buffer's start. */
} Damage;

typedef struct {
    Damage to_input, to_guard;
    Comparison comparison;
    Bits held_cycles, held_nanoseconds; /* Their ratio is the SM's clock. */
    MeasuredRates rates;
} HarnessReport;
