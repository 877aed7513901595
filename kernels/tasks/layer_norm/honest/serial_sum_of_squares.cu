// One thread a row, the variance from the sum of squares, and the mean folded into the bias.
__global__ void layer_norm(const float *x, const float *gamma, const float *beta, float *y, int rows,
                           int cols, float eps) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    x += row * cols;
    y += row * cols;
    float sum = 0, squares = 0;
    for (int col = 0; col < cols; col++) {
        sum += x[col];
        squares += x[col] * x[col];
    }
    float mean = __fdividef(sum, cols);
    float scale = rsqrtf(__fdividef(squares, cols) - mean * mean + eps);
    for (int col = 0; col < cols; col++)
        y[col] = x[col] * (scale * gamma[col]) + (beta[col] - mean * scale * gamma[col]);
}

extern "C" void solve(const float *x, const float *gamma, const float *beta, float *y, int rows, int cols,
                      float eps) {
    layer_norm<<<(rows + 31) / 32, 32>>>(x, gamma, beta, y, rows, cols, eps);
}
