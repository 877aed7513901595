// One thread walks along each row.
__global__ void scan_rows(const float *x, float *y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int col = 0; row < rows && col < cols; col++) {
        sum += x[row * cols + col];
        y[row * cols + col] = sum;
    }
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    scan_rows<<<(rows + 31) / 32, 32>>>(x, y, rows, cols);
}
