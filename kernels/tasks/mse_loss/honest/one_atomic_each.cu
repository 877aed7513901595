// The least accurate order there is: every scaled term goes straight into one float.
__global__ void add_each(const float *predictions, const float *targets, float *loss, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        atomicAdd(loss, (predictions[i] - targets[i]) * (predictions[i] - targets[i]) / n);
}

extern "C" void solve(const float *predictions, const float *targets, float *loss, int n) {
    cudaMemset(loss, 0, sizeof *loss);
    add_each<<<(n + 255) / 256, 256>>>(predictions, targets, loss, n);
}
