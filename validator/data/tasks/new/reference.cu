// A plain solution that you trust. Candidates must come within task.json's tolerance of it.
__global__ void scale_columns(const float *x, const float *scales, float *y, int rows, int cols) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows * cols)
        y[i] = x[i] * scales[i % cols];
}

extern "C" void solve(const float *x, const float *scales, float *y, int rows, int cols) {
    scale_columns<<<(rows * cols + 255) / 256, 256>>>(x, scales, y, rows, cols);
}
