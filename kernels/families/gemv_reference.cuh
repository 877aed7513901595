// A matrix times a vector in float64, with the operands of matmul.cuh and a warp for each row.
#pragma once

#include "families/product_precision.cuh"

template <typename Matrix, typename Vector>
__global__ void multiply_rows(Matrix a, Vector x, Expected *y, int m, int k, Precision precision) {
    int row = warp_index();
    if (row >= m || !is_wanted(row))
        return;
    Terms terms = {};
    for (int i = lane_index(); i < k; i += WARP)
        terms.add(double(a.at(0, row, i)) * x.at(0, 0, i));
    terms = terms.over_warp();
    if (lane_index() == 0)
        y[row] = expect_element(terms, k, precision);
}

template <typename Matrix, typename Vector>
void expect_gemv(Matrix a, Vector x, Expected *y, int m, int k, Precision precision) {
    multiply_rows<<<blocks_for_warps(m), BLOCK>>>(a, x, y, m, k, precision);
}
