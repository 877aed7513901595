// The inclusive scan of a run of elements, by one warp.
#pragma once

#include "families/answers.cuh"
#include "families/scan.cuh"

// `carry` is the sum of the `carried` elements before the run. `squares` covers the whole run too, because
// honest scans subtract later elements to turn an inclusive sum into an exclusive one.
__device__ inline void expect_scan(const float *x, Answers y, int start, int count, double carry, int carried,
                                   float squares) {
    expect_span(y, start, count, [&](int i) {
        double sum = carry + warp_scan<double>(x[start + i]);
        carry = __shfl_sync(ALL_LANES, sum, WARP - 1);
        return Expected{sum, signed_sum_error(carried + i + 1, sum, squares)};
    });
}

// The same, for a reference that stores. No built-in task calls it, but users' tasks may.
__device__ inline void expect_run(const float *x, Expected *y, int count, double carry, int carried,
                                  float squares) {
    expect_scan(x, y, 0, count, carry, carried, squares);
}
