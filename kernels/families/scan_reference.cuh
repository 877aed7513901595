// The inclusive scan of a run of elements, by one warp.
#pragma once

#include "families/reference.cuh"
#include "families/scan.cuh"

// `carry` is the sum of the `carried` elements before the run. `squares` covers the whole run too, because
// honest scans subtract later elements to turn an inclusive sum into an exclusive one.
__device__ inline void expect_run(const float *x, Expected *y, int count, double carry, int carried,
                                  float squares) {
    for (int start = 0; start < count; start += WARP) {
        int i = start + lane_index();
        double sum = carry + warp_scan<double>(i < count ? x[i] : 0);
        if (i < count)
            y[i] = {sum, signed_sum_error(carried + i + 1, sum, squares)};
        carry = __shfl_sync(ALL_LANES, sum, WARP - 1);
    }
}
