// One thread for each row.
__global__ void transpose(const float *x, float *y, int rows, int cols) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    for (int column = 0; row < rows && column < cols; column++)
        y[column * rows + row] = x[row * cols + column];
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    transpose<<<(rows + 127) / 128, 128>>>(x, y, rows, cols);
}
