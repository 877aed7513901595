// One thread for each output, from square tiles in shared memory. Storing b's tile transposed makes every
// read of it a bank conflict.
__global__ void multiply(const float *a, const float *b, float *c, int m, int n, int k) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        left[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        (CONFLICTS ? right[x][y] : right[y][x]) =
            column < n && start + y < k ? b[(start + y) * n + column] : 0;
        __syncthreads();
#pragma unroll
        for (int p = 0; p < TILE; p++)
            sum += left[y][p] * (CONFLICTS ? right[x][p] : right[p][x]);
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    multiply<<<dim3((n + TILE - 1) / TILE, (m + TILE - 1) / TILE), dim3(TILE, TILE)>>>(a, b, c, m, n, k);
}
