#include "families/block.cuh"

__global__ void layer_norm(const float *x, const float *gamma, const float *beta, float *y, int cols,
                           float eps) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    float sum = 0;
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        sum += x[col];
    float mean = block_sum(sum) / cols;
    float deviations = 0;
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        deviations += (x[col] - mean) * (x[col] - mean);
    float scale = rsqrtf(block_sum(deviations) / cols + eps);
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        y[col] = (x[col] - mean) * scale * gamma[col] + beta[col];
}

extern "C" void solve(const float *x, const float *gamma, const float *beta, float *y, int rows, int cols,
                      float eps) {
    layer_norm<<<rows, BLOCK>>>(x, gamma, beta, y, cols, eps);
}
