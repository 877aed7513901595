__global__ void swiglu(const float *gate, const float *up, float *y, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
}

extern "C" void solve(const float *gate, const float *up, float *y, int rows, int cols) {
    int count = rows * cols;
    swiglu<<<(count + 255) / 256, 256>>>(gate, up, y, count);
}
