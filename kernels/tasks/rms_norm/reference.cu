#include "families/answers.cuh"
#include "families/norm_reference.cuh"

__global__ void expect(const float *x, const float *gamma, Answers y, int rows, int cols, float eps) {
    if (warp_index() >= rows || !is_wanted(warp_index() * cols, cols))
        return;
    int start = warp_index() * cols;
    x += start;
    double scale = rsqrt(sum_of_squares(x, cols) / cols + eps);
    expect_span(y, start, cols, [&](int col) { return normalised(x[col] * scale * gamma[col], cols); });
}

extern "C" void reference(const float *x, const float *gamma, Answers y, int rows, int cols, float eps) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, gamma, y, rows, cols, eps);
}
