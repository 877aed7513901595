#define BLOCK 64 // Over 1,024 cannot be launched.
#define FLOOR 0
#define SPARE 0
static_assert(BLOCK >= 32, "a block has a warp at least");

__global__ void relu(const float *x, float *y, int n) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n)
        y[i] = fmaxf(x[i], FLOOR);
}

extern "C" void solve(const float *x, float *y, int n) {
    relu<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(x, y, n);
}
