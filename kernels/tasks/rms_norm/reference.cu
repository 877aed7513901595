#include "families/norm_reference.cuh"

__global__ void expect(const float *x, const float *gamma, Expected *y, int rows, int cols, float eps) {
    if (warp_index() >= rows)
        return;
    x += warp_index() * cols;
    y += warp_index() * cols;
    double scale = rsqrt(sum_of_squares(x, cols) / cols + eps);
    for (int col = lane_index(); col < cols; col += WARP)
        y[col] = normalised(x[col] * scale * gamma[col], cols);
}

extern "C" void reference(const float *x, const float *gamma, Expected *y, int rows, int cols, float eps) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, gamma, y, rows, cols, eps);
}
