/* How the matrices of a product are spread over a warp's registers. */
#pragma once

#include "validator/simt/alu/forms.h"

enum {
    TILE_LINES = 8,
    LINE_LANES = 4
};

typedef struct {
    int m, n, k; /* A is m by k, B is k by n, and C and D are m by n. */
} MatrixShape;

typedef enum {
    MATRIX_A,
    MATRIX_B,
    MATRIX_C, /* And D. */
} MatrixRole;

typedef struct {
    const AluType *type;
    int element_bits; /* More than the type's when each element has a byte to itself. */
    int rows, columns;
    int registers; /* That hold distinct elements. */
} Fragment;

/* From a modifier such as "m16n8k16". False when there is none. */
bool matrix_shape_of(const PtxInstruction *instruction, MatrixShape *shape);

/* A card computes m8n32 as the transposed m32n8 product. */
static inline bool matrix_is_transposed(MatrixShape shape) {
    return shape.m == 8 && shape.n == 32;
}

Fragment fragment_new(MatrixShape shape, MatrixRole role, const AluType *type, int element_bits);

static inline int fragment_register_elements(const Fragment *fragment) {
    return fragment->element_bits >= 32 ? 1 : 32 / fragment->element_bits;
}
