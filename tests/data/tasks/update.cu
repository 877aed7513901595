// y += 2 * x in place, and a count of the positive elements of x on top of what `positives` holds.
__global__ void update(const float *x, float *y, int *positives, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    y[i] += 2 * x[i];
    if (x[i] > 0)
        atomicAdd(positives, 1);
}

extern "C" void solve(const float *x, float *y, int *positives, int n) {
    update<<<(n + 255) / 256, 256>>>(x, y, positives, n);
}
