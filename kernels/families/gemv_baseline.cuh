// A matrix times a vector, with the operands of matmul.cuh and a warp for each row.
#pragma once

#include "families/matmul.cuh"

template <typename Matrix, typename Vector, typename Output>
__global__ void multiply_rows(Matrix a, Vector x, Output *y, int m, int k) {
    int row = warp_index();
    if (row >= m)
        return;
    float sum = 0;
    for (int i = lane_index(); i < k; i += WARP)
        sum += a.at(0, row, i) * x.at(0, 0, i);
    sum = warp_sum(sum);
    if (lane_index() == 0)
        y[row] = Output(sum);
}

template <typename Matrix, typename Vector, typename Output>
void launch_gemv(Matrix a, Vector x, Output *y, int m, int k) {
    multiply_rows<<<blocks_for_warps(m), BLOCK>>>(a, x, y, m, k);
}
