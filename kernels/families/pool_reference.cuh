#pragma once

#include "families/reference.cuh"

using Pooled = Expected;

#include "families/pool.cuh"

extern "C" void reference(const float *x, Expected *y, int channels, int height, int width, int window,
                          int stride) {
    launch_pool(x, y, channels, height, width, window, stride);
}
