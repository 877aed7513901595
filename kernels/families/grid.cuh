// Indexing for one-dimensional launches of BLOCK threads, with a thread or a warp for each item.
#pragma once

constexpr int BLOCK = 128;
constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

inline int ceil_div(int count, int step) {
    return (count + step - 1) / step;
}

inline int blocks_for_threads(int count) {
    return ceil_div(count, BLOCK);
}

inline int blocks_for_warps(int count) {
    return ceil_div(count, BLOCK / WARP);
}

__device__ inline int thread_index() {
    return blockIdx.x * BLOCK + threadIdx.x;
}

__device__ inline int warp_index() {
    return thread_index() / WARP;
}

__device__ inline int lane_index() {
    return threadIdx.x % WARP;
}

// Every lane gets the result.
template <typename T>
__device__ T warp_sum(T value) {
    for (int step = WARP / 2; step > 0; step /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}

__device__ inline float warp_max(float value) {
    for (int step = WARP / 2; step > 0; step /= 2)
        value = fmaxf(value, __shfl_xor_sync(ALL_LANES, value, step));
    return value;
}

// The largest of consecutive elements, by one warp.
__device__ inline float run_max(const float *x, int count) {
    float top = -INFINITY;
    for (int i = lane_index(); i < count; i += WARP)
        top = fmaxf(top, x[i]);
    return warp_max(top);
}
