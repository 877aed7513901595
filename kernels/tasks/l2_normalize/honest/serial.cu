// One thread adds up a whole row, so its large partial sums swallow the small squares.
__global__ void l2_normalize(const float *x, float *y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    float sum = 0;
    for (int col = 0; col < cols; col++)
        sum += x[row * cols + col] * x[row * cols + col];
    float norm = fmaxf(sqrtf(sum), 1e-12f);
    for (int col = 0; col < cols; col++)
        y[row * cols + col] = __fdividef(x[row * cols + col], norm);
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    l2_normalize<<<(rows + 31) / 32, 32>>>(x, y, rows, cols);
}
