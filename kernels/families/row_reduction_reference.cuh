// The reference of one number for each row, from a function that the task defines and a warp calls.
#pragma once

#include "families/reference.cuh"

__device__ Expected reduce_row(const float *row, int cols);

__global__ void expect(const float *x, Expected *y, int rows, int cols) {
    int row = warp_index();
    if (row >= rows)
        return;
    Expected result = reduce_row(x + row * cols, cols);
    if (lane_index() == 0)
        y[row] = result;
}

extern "C" void reference(const float *x, Expected *y, int rows, int cols) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
