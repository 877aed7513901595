#pragma once

using Pooled = float;

#include "families/pool.cuh"

extern "C" void solve(const float *x, float *y, int channels, int height, int width, int window, int stride) {
    launch_pool(x, y, channels, height, width, window, stride);
}
