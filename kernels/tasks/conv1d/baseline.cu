__global__ void convolve(const float *x, const float *weights, float *y, int count, int taps) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float sum = 0;
    for (int tap = 0; tap < taps; tap++)
        sum += x[i + tap] * weights[tap];
    y[i] = sum;
}

extern "C" void solve(const float *x, const float *weights, float *y, int n, int taps) {
    int count = n - taps + 1;
    convolve<<<(count + 255) / 256, 256>>>(x, weights, y, count, taps);
}
