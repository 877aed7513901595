#include "families/softmax_baseline.cuh"

__global__ void cross_entropy(const float *logits, const long long *labels, float *loss, int rows, int cols) {
    logits += blockIdx.x * cols;
    SoftmaxRow row(logits, cols);
    if (threadIdx.x == 0)
        atomicAdd(loss, (row.top - logits[labels[blockIdx.x]] + logf(row.sum)) / rows);
}

extern "C" void solve(const float *logits, const long long *labels, float *loss, int rows, int cols) {
    cudaMemset(loss, 0, sizeof *loss);
    cross_entropy<<<rows, BLOCK>>>(logits, labels, loss, rows, cols);
}
