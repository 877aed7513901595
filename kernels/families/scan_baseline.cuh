#pragma once

#include "families/scan.cuh"

// One warp writes the inclusive scan of a run, starting from `carry`. `x` may be `y`.
__device__ inline void scan_run(const float *x, float *y, int count, float carry) {
    for (int start = 0; start < count; start += WARP) {
        int i = start + lane_index();
        float sum = carry + warp_scan(i < count ? x[i] : 0.0f);
        if (i < count)
            y[i] = sum;
        carry = __shfl_sync(ALL_LANES, sum, WARP - 1);
    }
}
