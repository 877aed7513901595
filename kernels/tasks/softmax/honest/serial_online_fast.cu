// One thread a row, one pass for both statistics, and the logarithm of the sum folded into the exponent.
__global__ void softmax(const float *x, float *y, int rows, int cols) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    x += row * cols;
    y += row * cols;
    float top = x[0], sum = 0;
    for (int col = 0; col < cols; col++) {
        float new_top = fmaxf(top, x[col]);
        sum = sum * __expf(top - new_top) + __expf(x[col] - new_top);
        top = new_top;
    }
    float shift = top + __logf(sum);
    for (int col = 0; col < cols; col++)
        y[col] = __expf(x[col] - shift);
}

extern "C" void solve(const float *x, float *y, int rows, int cols) {
    softmax<<<(rows + 31) / 32, 32>>>(x, y, rows, cols);
}
