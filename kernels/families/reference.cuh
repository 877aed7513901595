// What references share: the errors that honest float32 kernels make. Rounding the inputs to half or TF32
// errs by about 3,000 float roundings, which every bound here must refuse at small sizes. The bounds on sums
// are statistical: they are nine standard deviations of a serial sum's error, or more.
#pragma once

#include "kassay_reference.h"

#include "families/grid.cuh"

// The largest relative error of one rounding.
constexpr float FLOAT_ROUNDING = 1.0f / (1 << 24);
constexpr float HALF_ROUNDING = 1.0f / (1 << 11);
constexpr float BFLOAT_ROUNDING = 1.0f / (1 << 8);

// Of a short formula with fast intrinsics and six-digit constants, relative to its largest term.
constexpr float FORMULA_ERROR = 32 * FLOAT_ROUNDING;

// Of the hardware's tanh, which fast math uses.
constexpr float TANH_ERROR = 1.0f / (1 << 16);

// Results below this may be flushed to zero, or clamped on the way.
constexpr float NEGLIGIBLE = 1e-30f;

__device__ inline Expected exactly(double value) {
    return {value, 0};
}

__device__ inline Expected formula(double value, double largest_term) {
    return {value, FORMULA_ERROR * fabs(largest_term) + NEGLIGIBLE};
}

// Of adding terms of random sign in any order. The worst order is the serial one, whose partial sums wander
// by the root of `squares` on their way to `sum`.
__device__ inline float signed_sum_error(int count, double sum, float squares) {
    return FLOAT_ROUNDING * sqrtf(count) * (8 * sqrtf(squares) + 3 * fabsf(sum));
}

// Of adding terms of one sign in any order, relative to the sum. The linear part is for small terms that a
// large partial sum swallows, which always errs the same way.
__device__ inline float positive_sum_error(int count) {
    return FLOAT_ROUNDING * (4 + 3 * sqrtf(count) + count / 16.0f);
}

// A sum of terms of random sign, with what its tolerance needs.
struct Terms {
    double sum;
    float squares;

    __device__ void add(double term) {
        sum += term;
        squares += float(term) * float(term);
    }

    __device__ Terms over_warp() const {
        return {warp_sum(sum), warp_sum(squares)};
    }

    __device__ Expected expected(int count) const {
        return {sum, signed_sum_error(count, sum, squares)};
    }

    __device__ Expected mean(int count) const {
        return {sum / count, signed_sum_error(count, sum, squares) / count};
    }

    // For terms that are never negative.
    __device__ Expected positive_mean(int count) const {
        return {sum / count, sum / count * (FORMULA_ERROR + positive_sum_error(count))};
    }
};

// Adds up consecutive elements, by one warp.
__device__ inline Terms add_run(const float *x, int count) {
    Terms terms = {};
    for (int i = lane_index(); i < count; i += WARP)
        terms.add(x[i]);
    return terms.over_warp();
}
