#pragma once

#include "families/grid.cuh"

// The sum of the values of this lane and the lanes before it.
template <typename T>
__device__ T warp_scan(T value) {
    for (int step = 1; step < WARP; step *= 2) {
        T earlier = __shfl_up_sync(ALL_LANES, value, step);
        if (lane_index() >= step)
            value += earlier;
    }
    return value;
}
