#pragma once

#include "families/block.cuh"

// The largest element of a row, and the sum of exp(x - top), by one block.
struct SoftmaxRow {
    float top, sum;

    __device__ SoftmaxRow(const float *x, int cols) : top(-INFINITY), sum(0) {
        for (int col = threadIdx.x; col < cols; col += BLOCK)
            top = fmaxf(top, x[col]);
        top = block_max(top);
        for (int col = threadIdx.x; col < cols; col += BLOCK)
            sum += expf(x[col] - top);
        sum = block_sum(sum);
    }
};
