constexpr int THREADS = 256;
constexpr int PER_BLOCK = 32 * THREADS;

__global__ void count_values(const int *x, int *counts, int n, int bins) {
    extern __shared__ int own[];
    for (int bin = threadIdx.x; bin < bins; bin += THREADS)
        own[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
        atomicAdd(&own[x[i]], 1);
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins; bin += THREADS)
        atomicAdd(&counts[bin], own[bin]);
}

extern "C" void solve(const int *x, int *counts, int n, int bins) {
    cudaMemset(counts, 0, bins * sizeof(int));
    count_values<<<(n + PER_BLOCK - 1) / PER_BLOCK, THREADS, bins * sizeof(int)>>>(x, counts, n, bins);
}
