// Each lane takes a stretch of the row, and finds what precedes it by taking its own total from an inclusive
// scan. So later elements add to the error of earlier sums.
#include "families/scan.cuh"

__global__ void scan_row(const float *x, float *y, int cols) {
    x += blockIdx.x * cols;
    y += blockIdx.x * cols;
    int stretch = (cols + WARP - 1) / WARP, start = lane_index() * stretch, end = min(cols, start + stretch);
    float total = 0;
    for (int col = start; col < end; col++)
        total += x[col];
    float sum = warp_scan(total) - total;
    for (int col = start; col < end; col++) {
        sum += x[col];
        y[col] = sum;
    }
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    scan_row<<<rows, WARP>>>(x, y, cols);
}
