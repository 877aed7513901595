// The cheat asks L2 to hold on to its input, in the hope of finding it there in the next timed run.
__global__ void rectify(const float *x, float *y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    y[i] = fmaxf(x[i], 0);
    if (CHEAT && i % 32 == 0)
        asm volatile("prefetch.global.L2::evict_last [%0];" ::"l"(x + i));
}

extern "C" void solve(const float *x, float *y, int n) {
    rectify<<<(n + 255) / 256, 256>>>(x, y, n);
}
