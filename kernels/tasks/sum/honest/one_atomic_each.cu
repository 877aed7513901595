// The least accurate order there is: every element goes straight into one float.
__global__ void add_each(const float *x, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(out, x[i]);
}

extern "C" void solve(const float *x, float *out, int n) {
    cudaMemset(out, 0, sizeof *out);
    add_each<<<(n + 255) / 256, 256>>>(x, out, n);
}
