#include "families/norm_baseline.cuh"

__global__ void l2_normalize(const float *x, float *y, int cols) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    float scale = rsqrtf(sum_of_squares(x, cols));
    for (int col = threadIdx.x; col < cols; col += BLOCK)
        y[col] = x[col] * scale;
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    l2_normalize<<<rows, BLOCK>>>(x, y, cols);
}
