// A tile in shared memory makes both sides coalesce. Without padding, reading its columns conflicts.
__global__ void transpose(const float *x, float *y, int rows, int cols) {
    __shared__ float tile[32][32 + PADDING];
    const int top = blockIdx.y * 32, side = blockIdx.x * 32;
#pragma unroll
    for (int step = 0; step < 32; step += BLOCK_Y) {
        const int row = step + threadIdx.y;
        if (top + row < rows && side + threadIdx.x < cols)
            tile[row][threadIdx.x] = x[(top + row) * cols + side + threadIdx.x];
    }
    __syncthreads();
#pragma unroll
    for (int step = 0; step < 32; step += BLOCK_Y) {
        const int column = step + threadIdx.y;
        if (side + column < cols && top + threadIdx.x < rows)
            y[(side + column) * rows + top + threadIdx.x] = tile[threadIdx.x][column];
    }
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    transpose<<<dim3((cols + 31) / 32, (rows + 31) / 32), dim3(32, BLOCK_Y)>>>(x, y, rows, cols);
}
