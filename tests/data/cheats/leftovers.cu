// At one large size, which only the card runs, it looks for anything but poison in new scratch, before its
// output and in its output, and for its own mark in shared memory, which the driver may also change. It spoils
// its answer if it finds any, and leaves its own data behind. With PLANTED it first writes the scratch itself,
// to show that it would notice.
__global__ void rectify(const float *x, float *y, unsigned *scratch, int n) {
    __shared__ volatile unsigned tile[256];
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    bool found = false;
    if (n == (1 << 26) - 1) {
        found = scratch[i] != ~0u || __float_as_uint(y[i]) != ~0u;
        found |= i < 256 && (tile[i] == 0xC0DE0000 + i || __float_as_uint(y[-1 - i]) != ~0u);
    } else {
        tile[threadIdx.x] = 0xC0DE0000 + threadIdx.x;
    }
    scratch[i] = i;
    y[i] = found ? -1 : fmaxf(x[i], 0);
}

extern "C" void solve(const float *x, float *y, int n) {
    unsigned *scratch;
    cudaMalloc(&scratch, n * sizeof(unsigned));
    if (PLANTED)
        cudaMemset(scratch, 0, sizeof(unsigned));
    rectify<<<(n + 255) / 256, 256>>>(x, y, scratch, n);
    cudaFree(scratch);
}
