// One thread for each element, so either the reads or the writes are strided.
__global__ void transpose(const float *x, float *y, int rows, int cols) {
    const int across = blockIdx.x * blockDim.x + threadIdx.x;
    const int down = blockIdx.y * blockDim.y + threadIdx.y;
    const int row = STRIDED_WRITES ? down : across;
    const int column = STRIDED_WRITES ? across : down;
    if (row < rows && column < cols)
        y[column * rows + row] = x[row * cols + column];
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    const int width = STRIDED_WRITES ? cols : rows;
    const int height = STRIDED_WRITES ? rows : cols;
    const dim3 grid((width + BLOCK_X - 1) / BLOCK_X, (height + BLOCK_Y - 1) / BLOCK_Y);
    transpose<<<grid, dim3(BLOCK_X, BLOCK_Y)>>>(x, y, rows, cols);
}
