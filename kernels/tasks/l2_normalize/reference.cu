#include "families/norm_reference.cuh"

__global__ void expect(const float *x, Expected *y, int rows, int cols) {
    if (warp_index() >= rows)
        return;
    x += warp_index() * cols;
    y += warp_index() * cols;
    double scale = rsqrt(sum_of_squares(x, cols));
    for (int col = lane_index(); col < cols; col += WARP)
        y[col] = normalised(x[col] * scale, cols);
}

extern "C" void reference(const float *x, Expected *y, int rows, int cols) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
