#include "families/softmax_baseline.cuh"

__global__ void log_softmax(const float *x, float *y, int cols) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    SoftmaxRow row(x, cols);
    float shift = row.top + logf(row.sum);
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        y[col] = x[col] - shift;
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    log_softmax<<<rows, BLOCK>>>(x, y, cols);
}
