#pragma once

#include "families/block.cuh"

// By one block.
__device__ inline float sum_of_squares(const float *x, int cols) {
    float sum = 0;
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        sum += x[col] * x[col];
    return block_sum(sum);
}
