// The operands of matrix products. An operand has `float at(int batch, int line, int k)`, where a line is a
// row of the left operand or a column of the right one.
#pragma once

#include "families/grid.cuh"

struct ProductSizes {
    int batches, m, n, k;
};

// Each line is contiguous: a left operand as usual, or a transposed right one.
template <typename T>
struct AlongK {
    const T *data;
    int lines, depth;

    __device__ float at(int batch, int line, int k) const {
        return float(data[(batch * lines + line) * depth + k]);
    }
};

// Neighbouring lines are adjacent: a right operand as usual, or a transposed left one.
template <typename T>
struct AcrossK {
    const T *data;
    int lines, depth;

    __device__ float at(int batch, int line, int k) const {
        return float(data[(batch * depth + k) * lines + line]);
    }
};
