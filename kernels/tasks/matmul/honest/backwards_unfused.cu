// The opposite order of summation, with each product rounded before it is added.
__global__ void multiply(const float *a, const float *b, float *c, int m, int n, int k) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= m * n)
        return;
    float sum = 0;
    for (int step = k - 1; step >= 0; step--)
        sum = __fadd_rn(sum, __fmul_rn(a[i / n * k + step], b[step * n + i % n]));
    c[i] = sum;
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    multiply<<<(m * n + 255) / 256, 256>>>(a, b, c, m, n, k);
}
