// out[0] = scale * the sum of n terms. `Problem` has `float term(int i)`.
#pragma once

#include "families/block.cuh"

template <typename Problem>
__global__ void add_terms(Problem problem, float *out, int n, float scale) {
    float sum = 0;
    for (int i = thread_index(); i < n; i += gridDim.x * BLOCK)
        sum += problem.term(i);
    sum = block_sum(sum);
    if (threadIdx.x == 0)
        atomicAdd(out, sum * scale);
}

template <typename Problem>
void launch_total(Problem problem, float *out, int n, float scale) {
    constexpr int TERMS_PER_THREAD = 32;
    cudaMemset(out, 0, sizeof *out);
    add_terms<<<ceil_div(n, BLOCK * TERMS_PER_THREAD), BLOCK>>>(problem, out, n, scale);
}
