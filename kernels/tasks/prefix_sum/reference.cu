#include "families/scan_reference.cuh"

constexpr int RUN = 4096;

__global__ void add_runs(const float *x, Terms *runs, int n) {
    int start = warp_index() * RUN;
    if (start >= n)
        return;
    Terms terms = add_run(x + start, min(RUN, n - start));
    if (lane_index() == 0)
        runs[warp_index()] = terms;
}

__global__ void expect(const float *x, const Terms *runs, Answers y, int n) {
    int run = warp_index(), start = run * RUN;
    if (start >= n || !is_wanted(start, min(RUN, n - start)))
        return;
    Terms before = {};
    for (int earlier = lane_index(); earlier < run; earlier += WARP) {
        before.sum += runs[earlier].sum;
        before.squares += runs[earlier].squares;
    }
    before = before.over_warp();
    expect_scan(x, y, start, min(RUN, n - start), before.sum, start, before.squares + runs[run].squares);
}

extern "C" void reference(const float *x, Answers y, int n) {
    int run_count = ceil_div(n, RUN);
    Terms *runs;
    cudaMalloc(&runs, run_count * sizeof *runs);
    add_runs<<<blocks_for_warps(run_count), BLOCK>>>(x, runs, n);
    expect<<<blocks_for_warps(run_count), BLOCK>>>(x, runs, y, n);
    cudaFree(runs);
}
