// Applies `pool` to each window of each channel. The task defines it, and the includer defines `Pooled`.
#pragma once

#include "families/grid.cuh"

__device__ Pooled pool(const float *corner, int width, int window);

struct PoolSizes {
    int height, width, window, stride, out_height, out_width;
};

__global__ void pool_windows(const float *x, Pooled *y, PoolSizes sizes) {
    int pixel = thread_index(), pixels = sizes.out_height * sizes.out_width, channel = blockIdx.y;
    if (pixel >= pixels)
        return;
    int top = pixel / sizes.out_width * sizes.stride, left = pixel % sizes.out_width * sizes.stride;
    y[channel * pixels + pixel] =
        pool(x + (channel * sizes.height + top) * sizes.width + left, sizes.width, sizes.window);
}

inline void launch_pool(const float *x, Pooled *y, int channels, int height, int width, int window,
                        int stride) {
    int out_height = (height - window) / stride + 1, out_width = (width - window) / stride + 1;
    PoolSizes sizes = {height, width, window, stride, out_height, out_width};
    pool_windows<<<dim3(blocks_for_threads(out_height * out_width), channels), BLOCK>>>(x, y, sizes);
}
