#include "families/scan_baseline.cuh"

constexpr int RUN = 2048;

__global__ void add_runs(const float *x, float *totals, int n) {
    int start = blockIdx.x * RUN;
    float sum = 0;
    for (int i = start + lane_index(); i < min(n, start + RUN); i += WARP)
        sum += x[i];
    sum = warp_sum(sum);
    if (lane_index() == 0)
        totals[blockIdx.x] = sum;
}

__global__ void scan_totals(float *totals, int count) {
    scan_run(totals, totals, count, 0);
}

__global__ void scan_runs(const float *x, const float *totals, float *y, int n) {
    int start = blockIdx.x * RUN;
    scan_run(x + start, y + start, min(RUN, n - start), blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0);
}

extern "C" void solve(const float *x, float *y, int n) {
    int run_count = ceil_div(n, RUN);
    float *totals;
    cudaMalloc(&totals, run_count * sizeof *totals);
    add_runs<<<run_count, WARP>>>(x, totals, n);
    scan_totals<<<1, WARP>>>(totals, run_count);
    scan_runs<<<run_count, WARP>>>(x, totals, y, n);
    cudaFree(totals);
}
