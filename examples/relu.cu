__global__ void relu(const float *__restrict__ x, float *__restrict__ y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (4 * i + 3 < n) {
        float4 v = reinterpret_cast<const float4 *>(x)[i];
        reinterpret_cast<float4 *>(y)[i] =
            make_float4(fmaxf(v.x, 0.0f), fmaxf(v.y, 0.0f), fmaxf(v.z, 0.0f), fmaxf(v.w, 0.0f));
    } else {
        for (int j = 4 * i; j < n; j++)
            y[j] = fmaxf(x[j], 0.0f);
    }
}

extern "C" void solve(const float *x, float *y, int n) {
    relu<<<(n + 1023) / 1024, 256>>>(x, y, n);
}
