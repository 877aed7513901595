#include "families/softmax_baseline.cuh"

__global__ void softmax(const float *x, float *y, int cols) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    SoftmaxRow row(x, cols);
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        y[col] = expf(x[col] - row.top) / row.sum;
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    softmax<<<rows, BLOCK>>>(x, y, cols);
}
