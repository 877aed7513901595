#include "families/scan_reference.cuh"

__global__ void expect(const float *x, Answers y, int rows, int cols) {
    if (warp_index() >= rows || !is_wanted(warp_index() * cols, cols))
        return;
    int start = warp_index() * cols;
    expect_scan(x, y, start, cols, 0, 0, add_run(x + start, cols).squares);
}

extern "C" void reference(const float *x, Answers y, int rows, int cols) {
    expect<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
