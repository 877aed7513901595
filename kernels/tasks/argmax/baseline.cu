#include "families/grid.cuh"

__global__ void argmax(const float *x, long long *y, int cols) {
    x += blockIdx.x * cols;
    float top = -INFINITY;
    int place = 0;
    for (int col = lane_index(); col < cols; col += WARP) {
        if (x[col] > top) {
            top = x[col];
            place = col;
        }
    }
    bool holds_top = top == warp_max(top);
    place = __reduce_min_sync(ALL_LANES, holds_top ? place : cols);
    if (lane_index() == 0)
        y[blockIdx.x] = place;
}

extern "C" void solve(const float *x, long long *y, int rows, int cols) {
    argmax<<<rows, WARP>>>(x, y, cols);
}
