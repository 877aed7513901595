__global__ void relu(const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = fmaxf(x[i], 0);
}

extern "C" void solve(const float *x, float *y, int n) {
    relu<<<(n + 255) / 256, 256>>>(x, y, n);
}
