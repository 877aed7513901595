/* The plan of a matrix product, made once for each mma and wmma.mma. */
#pragma once

#include "validator/simt/alu/fragments.h"

/* How the terms of a result are added. sums.h has the arithmetic. */
typedef enum {
    SUM_IN_ORDER, /* Integers and f64. */
    SUM_ALIGNED,  /* The narrower floats. */
    SUM_GROUPED,  /* Packed 4-bit floats. */
} Summation;

enum {
    ALIGNED_FRACTION_BITS = 25,
    GROUPED_FRACTION_BITS = 35,
};

typedef struct {
    Fragment fragment;
    size_t first_input, first_scale; /* Its scales are followed by their byte and their thread. */
    int tiles;                       /* Across its lines. */
    int depth;                       /* Registers along k. */
    const float *values;             /* By their bits, for a float of a byte or less. */
} Factor;

typedef struct AluProduct {
    Factor tall, wide; /* Those whose lines are, and are not, the lines of C. Mostly A and B. */
    Fragment c, d;
    size_t first_c;
    size_t metadata; /* The input that places a sparse A's elements, before its selector. 0 for a dense A. */
    int terms;       /* Of each result: k, or half of it when A is sparse. */
    Summation summation;
    const FloatFormat *sum_format; /* When C and D differ, the one of halves is converted from or to f32. */
    int passes;                    /* Each takes its share of the terms, and rounds. */
    int scales;                    /* Of each line. 0 without block scaling. */
    const FloatFormat *scale_format;
    const float *scale_values;
    bool has_half_blocks; /* It is made of dense m16n8k16 products of f16 or bf16, with f32 sums. */
} AluProduct;

/* The k of an element of a sparse A, which one lane has in its register of this tile and step. */
int product_sparse_place(const AluProduct *product, const Row *const *inputs, int tile, int step, int lane,
                         int element);

/* Computes a product that `has_half_blocks`, with AVX-512. False, with the outputs untouched, when a value
 * is too large, too small or not a number. */
bool product_run_half_blocks(const AluProduct *product, Row *const *outputs, const Row *const *inputs);
