/* The kinds of arithmetic that a card does at different rates. This file is both C and CUDA. */
#pragma once

/* All but the first are on tensor cores, with sums in 32 bits unless the name says otherwise. */
typedef enum {
    ARITHMETIC_F32,
    ARITHMETIC_TF32,
    ARITHMETIC_F16, /* Also bf16. */
    ARITHMETIC_F16_SUMS,
    ARITHMETIC_FP8,
    ARITHMETIC_INT8,
    ARITHMETIC_FP4,
    ARITHMETIC_COUNT,
} Arithmetic;

/* What one SM did in a cycle, which does not depend on its clock. 0 for a kind that was not measured. */
typedef struct {
    float flops_per_cycle[ARITHMETIC_COUNT];
} MeasuredRates;
