constexpr int THREADS = 128;
constexpr int ROWS_PER_BLOCK = 64;

__global__ void add_columns(const float *x, float *y, int rows, int cols) {
    int col = blockIdx.x * THREADS + threadIdx.x;
    if (col >= cols)
        return;
    float sum = 0;
    for (int row = blockIdx.y; row < rows; row += gridDim.y)
        sum += x[row * cols + col];
    atomicAdd(&y[col], sum);
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    cudaMemset(y, 0, cols * sizeof(float));
    dim3 grid((cols + THREADS - 1) / THREADS, (rows + ROWS_PER_BLOCK - 1) / ROWS_PER_BLOCK);
    add_columns<<<grid, THREADS>>>(x, y, rows, cols);
}
