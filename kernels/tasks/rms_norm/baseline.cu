#include "families/norm_baseline.cuh"

__global__ void rms_norm(const float *x, const float *gamma, float *y, int cols, float eps) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    float scale = rsqrtf(sum_of_squares(x, cols) / cols + eps);
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        y[col] = x[col] * scale * gamma[col];
}

extern "C" void solve(const float *x, const float *gamma, float *y, int rows, int cols, float eps) {
    rms_norm<<<rows, BLOCK>>>(x, gamma, y, cols, eps);
}
