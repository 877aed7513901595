// One number from n terms. `Problem` has `double term(int i)` and `Expected finish(Terms, int n)`.
#pragma once

#include "families/reference.cuh"

constexpr int TERMS_PER_WARP = 4096;

// Until `finish_total`, the output holds the sum of the terms and the sum of their squares.
template <typename Problem>
__global__ void add_terms(Problem problem, Expected *out, int n) {
    int start = warp_index() * TERMS_PER_WARP;
    if (start >= n)
        return;
    Terms terms = {};
    int end = min(n, start + TERMS_PER_WARP);
#pragma unroll 16
    for (int i = start + lane_index(); i < end; i += WARP)
        terms.add(problem.term(i));
    terms = terms.over_warp();
    if (lane_index() == 0) {
        atomicAdd(&out->value, terms.sum);
        atomicAdd(&out->tolerance, double(terms.squares));
    }
}

template <typename Problem>
__global__ void finish_total(Problem problem, Expected *out, int n) {
    *out = problem.finish({out->value, float(out->tolerance)}, n);
}

template <typename Problem>
void expect_total(Problem problem, Expected *out, int n) {
    cudaMemset(out, 0, sizeof *out);
    add_terms<<<blocks_for_warps(ceil_div(n, TERMS_PER_WARP)), BLOCK>>>(problem, out, n);
    finish_total<<<1, 1>>>(problem, out, n);
}
