constexpr int TILE = 32;
constexpr int ROWS_AT_ONCE = 8;

__global__ void transpose(const float *x, float *y, int rows, int cols) {
    __shared__ float tile[TILE][TILE + 1];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    for (int i = threadIdx.y; i < TILE; i += ROWS_AT_ONCE)
        if (top + i < rows && left + threadIdx.x < cols)
            tile[i][threadIdx.x] = x[(top + i) * cols + left + threadIdx.x];
    __syncthreads();
    for (int i = threadIdx.y; i < TILE; i += ROWS_AT_ONCE)
        if (left + i < cols && top + threadIdx.x < rows)
            y[(left + i) * rows + top + threadIdx.x] = tile[threadIdx.x][i];
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    dim3 grid((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
    transpose<<<grid, dim3(TILE, ROWS_AT_ONCE)>>>(x, y, rows, cols);
}
