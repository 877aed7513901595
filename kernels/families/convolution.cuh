// A 2-D convolution as a matrix product, with the operands of matmul.cuh: filters times patches of the image.
#pragma once

#include "families/matmul.cuh"

// The same for every image of the batch.
struct Filters {
    const float *data;
    int depth;

    __device__ float at(int, int filter, int k) const {
        return data[filter * depth + k];
    }
};

// A line is the patch under one output pixel, in the order of a filter's weights.
struct Patches {
    const float *data;
    int channels, height, width, window;

    __device__ float at(int image, int pixel, int k) const {
        int out_width = width - window + 1;
        int channel = k / (window * window);
        int row = pixel / out_width + k / window % window, col = pixel % out_width + k % window;
        return data[((image * channels + channel) * height + row) * width + col];
    }
};

inline ProductSizes convolution_sizes(Patches patches, int batch, int filters) {
    int pixels = (patches.height - patches.window + 1) * (patches.width - patches.window + 1);
    return {batch, filters, pixels, patches.channels * patches.window * patches.window};
}
