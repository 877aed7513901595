#include "families/softmax_reference.cuh"

__global__ void expect(const float *x, Expected *y, int rows, int cols) {
    if (warp_index() >= rows)
        return;
    x += warp_index() * cols;
    y += warp_index() * cols;
    SoftmaxRow row(x, cols);
    double shift = row.top + log(row.sum);
    for (int col = lane_index(); col < cols; col += WARP)
        y[col] = {x[col] - shift, row.log_error(x[col])};
}

extern "C" void reference(const float *x, Expected *y, int rows, int cols) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
