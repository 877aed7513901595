/* What the harness kernels tell the GPU engine. This file is both C and CUDA. */
#pragma once

#include "kernels/harness/values.h"

enum {
    DAMAGE_NAME_BYTES = 40
};

typedef enum {
    DAMAGE_NONE,
    DAMAGE_TO_INPUT,
    DAMAGE_TO_GUARD,
} DamageKind;

typedef struct {
    char text[DAMAGE_NAME_BYTES];
} BufferName;

/* The first thing that a candidate was found to have overwritten. */
typedef struct {
    int kind;
    BufferName buffer;
    long long offset, size; /* In bytes, from the buffer's start. */
} Damage;

typedef struct {
    Damage damage;
    Comparison comparison;
    Bits held_cycles, held_nanoseconds; /* Their ratio is the SM's clock. */
} HarnessReport;
