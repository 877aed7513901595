#pragma once

#include "families/reference.cuh"

// By one warp.
__device__ inline double sum_of_squares(const float *x, int cols) {
    double sum = 0;
    for (int col = lane_index(); col < cols; col += WARP)
        sum += double(x[col]) * x[col];
    return warp_sum(sum);
}

// A value that was divided by the root of such a sum.
__device__ inline Expected normalised(double value, int cols) {
    return {value, fabs(value) * (FORMULA_ERROR + positive_sum_error(cols) / 2)};
}
