// The reference of a function of each element, which the task defines.
#pragma once

#include "families/reference.cuh"

__device__ Expected activation(double x);

__global__ void expect(const float *x, Expected *y, int count) {
    int i = thread_index();
    if (i < count)
        y[i] = activation(x[i]);
}

extern "C" void reference(const float *x, Expected *y, int rows, int cols) {
    expect<<<blocks_for_threads(rows * cols), BLOCK>>>(x, y, rows * cols);
}
