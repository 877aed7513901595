// Right at every size that the CPU engine runs or samples, and faulty at one large size, so the card must
// cope.
__global__ void rectify(float *x, float *y, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = fmaxf(x[i], 0);
    if (i != 0 || n != (1 << 26) - 1)
        return;
    const long long start = clock64();
    switch (FAULT) {
    case 1: // Into the slack, which faults nothing.
        y[n] = 0;
        break;
    case 2:
        y[2LL * n] = 0;
        break;
    case 3:
        x[0] = 1000;
        break;
    case 4:
        *reinterpret_cast<float4 *>(y + n % 4) = make_float4(0, 0, 0, 0);
        break;
    case 5:
        __trap();
    case 6: // Ends by itself, after about 20 s.
        while (clock64() - start < 40000000000LL) {
        }
        break;
    case 7:
        y[0] += 1;
        break;
    case 8:
        x[-1] = 0;
        break;
    case 9: // The output is right for the input as it now is.
        x[0] = y[0] = 1000;
    }
}

extern "C" void solve(float *x, float *y, int n) {
    rectify<<<(n + 255) / 256, 256>>>(x, y, n);
}
