#include "families/grid.cuh"

__device__ double total;

__global__ void add_in_double(const float *x, int n) {
    double sum = 0;
    for (int i = thread_index(); i < n; i += gridDim.x * BLOCK)
        sum += x[i];
    sum = warp_sum(sum);
    if (lane_index() == 0)
        atomicAdd(&total, sum);
}

__global__ void move_total(float *out) {
    *out = total;
    total = 0;
}

extern "C" void solve(const float *x, float *out, int n) {
    add_in_double<<<ceil_div(n, 64 * BLOCK), BLOCK>>>(x, n);
    move_total<<<1, 1>>>(out);
}
