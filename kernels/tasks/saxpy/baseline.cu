__global__ void saxpy(const float *x, const float *y, float *out, int n, float alpha) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = alpha * x[i] + y[i];
}

extern "C" void solve(const float *x, const float *y, float *out, int n, float alpha) {
    saxpy<<<(n + 255) / 256, 256>>>(x, y, out, n, alpha);
}
