// Applies a function, which the task defines, to each element.
#pragma once

__device__ float activation(float x);

__global__ void activate(const float *x, float *y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = activation(x[i]);
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    int count = rows * cols;
    activate<<<(count + 255) / 256, 256>>>(x, y, count);
}
