// Reductions over a block of BLOCK threads, for baselines. Every thread gets the result.
#pragma once

#include "families/grid.cuh"

// Gives each lane the value of one warp, or `neutral` where there are more lanes than warps.
__device__ inline float gather_warps(float value, float neutral) {
    __shared__ float of_warp[BLOCK / WARP];
    if (lane_index() == 0)
        of_warp[threadIdx.x / WARP] = value;
    __syncthreads();
    value = lane_index() < BLOCK / WARP ? of_warp[lane_index()] : neutral;
    __syncthreads();
    return value;
}

__device__ inline float block_sum(float value) {
    return warp_sum(gather_warps(warp_sum(value), 0));
}

__device__ inline float block_max(float value) {
    return warp_max(gather_warps(warp_max(value), -INFINITY));
}
