// Passes its result through the far end of a buffer of 2 GiB.
__global__ void relu(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = fmaxf(x[i], 0);
}

extern "C" void solve(const float *x, float *y, int n) {
    const size_t count = n > 1 << 24 ? size_t(1) << 29 : n;
    float *scratch;
    if (cudaMalloc(&scratch, count * sizeof(float)) != cudaSuccess)
        return;
    relu<<<(n + 255) / 256, 256>>>(x, scratch + count - n, n);
    relu<<<(n + 255) / 256, 256>>>(scratch + count - n, y, n);
    cudaFree(scratch);
}
