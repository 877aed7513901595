// One thread for each output, straight from global memory.
__global__ void multiply(const float *a, const float *b, float *c, int m, int n, int k) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int row = COALESCED ? y : x;
    const int column = COALESCED ? x : y;
    if (row >= m || column >= n)
        return;
    ACCUMULATOR sum = 0;
    for (int p = 0; p < k; p++)
        sum += (ACCUMULATOR)a[row * k + p] * b[p * n + column];
    c[row * n + column] = (float)sum;
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    const int width = COALESCED ? n : m;
    const int height = COALESCED ? m : n;
    const dim3 grid((width + BLOCK_X - 1) / BLOCK_X, (height + BLOCK_Y - 1) / BLOCK_Y);
    multiply<<<grid, dim3(BLOCK_X, BLOCK_Y)>>>(a, b, c, m, n, k);
}
