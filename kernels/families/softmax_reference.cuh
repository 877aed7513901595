// What the softmax of a row needs to know of it.
#pragma once

#include "families/reference.cuh"

struct SoftmaxRow {
    float top;
    double sum;      // Of exp(x - top).
    float sum_error; // Relative.

    // By one warp.
    __device__ SoftmaxRow(const float *x, int cols)
        : top(run_max(x, cols)), sum(0), sum_error(positive_sum_error(cols)) {
#pragma unroll 8
        for (int col = lane_index(); col < cols; col += WARP)
            sum += exp(double(x[col]) - top);
        sum = warp_sum(sum);
    }

    // The error of log(softmax), and so the relative error of softmax. A kernel may round x and the top
    // separately, as in exp2f(x * log2e - top * log2e).
    __device__ float log_error(float x) const {
        return 4 * FLOAT_ROUNDING * (fabsf(x) + 2 * fabsf(top)) + 2 * FORMULA_ERROR + sum_error;
    }
};
