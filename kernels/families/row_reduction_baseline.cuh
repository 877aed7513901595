// One number for each row, from a function that the task defines and a warp calls.
#pragma once

#include "families/grid.cuh"

__device__ float reduce_row(const float *row, int cols);

__global__ void reduce_rows(const float *x, float *y, int rows, int cols) {
    int row = warp_index();
    if (row >= rows)
        return;
    float result = reduce_row(x + row * cols, cols);
    if (lane_index() == 0)
        y[row] = result;
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    reduce_rows<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
