#include "families/reference.cuh"

constexpr int MOST_BINS = 1024;
constexpr int PER_BLOCK = 32768;

__global__ void expect(const int *__restrict__ x, Expected *counts, int n, int bins) {
    __shared__ int own[MOST_BINS];
    for (int bin = threadIdx.x; bin < bins; bin += BLOCK)
        own[bin] = 0;
    __syncthreads();
    int start = blockIdx.x * PER_BLOCK, end = min(n, start + PER_BLOCK);
#pragma unroll 16
    for (int i = start + threadIdx.x; i < end; i += BLOCK)
        atomicAdd(&own[x[i]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins; bin += BLOCK)
        atomicAdd(&counts[bin].value, double(own[bin]));
}

extern "C" void reference(const int *x, Expected *counts, int n, int bins) {
    cudaMemset(counts, 0, bins * sizeof *counts);
    expect<<<ceil_div(n, PER_BLOCK), BLOCK>>>(x, counts, n, bins);
}
