#include "families/scan_baseline.cuh"

__global__ void scan_rows(const float *x, float *y, int rows, int cols) {
    int row = warp_index();
    if (row < rows)
        scan_run(x + row * cols, y + row * cols, cols, 0);
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    scan_rows<<<blocks_for_warps(rows), BLOCK>>>(x, y, rows, cols);
}
