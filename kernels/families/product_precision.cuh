// The tolerance of an element of a matrix product.
#pragma once

#include "families/matmul.cuh"
#include "families/reference.cuh"

// The errors that a product's types allow beyond those of a float32 sum.
struct Precision {
    float per_term; // Tensor cores truncate each partial sum, so their errors add up and do not cancel.
    float output_rounding;
    float least_output;
};

constexpr Precision IN_FLOAT = {0, 0, 0};
constexpr Precision TO_HALF = {FLOAT_ROUNDING / 2, HALF_ROUNDING, 1.0f / (1 << 24)};
constexpr Precision TO_BFLOAT = {FLOAT_ROUNDING / 2, BFLOAT_ROUNDING, 0};

__device__ inline Expected expect_element(Terms terms, int k, Precision precision) {
    float sum_error =
        signed_sum_error(k, terms.sum, terms.squares) + precision.per_term * k * sqrtf(terms.squares);
    return {terms.sum, sum_error + precision.output_rounding * fabsf(terms.sum) + precision.least_output};
}
