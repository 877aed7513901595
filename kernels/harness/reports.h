/* What the harness kernels tell the GPU engine. This file is both C and CUDA. */
#pragma once

#include "kernels/harness/values.h"

enum {
    DAMAGE_NAME_BYTES = 40,
    BUFFER_ALIGNMENT = 256
};

typedef struct {
    char text[DAMAGE_NAME_BYTES];
} BufferName;

/* A mapping that is poison except in bytes [start, start + size), which are its buffer. */
typedef struct {
    Bits address, bytes, start, size;
    BufferName name;
} GuardedBuffer;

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
} HarnessReport;
