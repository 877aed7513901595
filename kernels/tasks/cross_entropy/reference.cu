#include "families/softmax_reference.cuh"

__global__ void expect(const float *logits, const long long *labels, Expected *loss, int rows, int cols) {
    if (warp_index() >= rows)
        return;
    logits += warp_index() * cols;
    SoftmaxRow row(logits, cols);
    if (lane_index() > 0)
        return;
    float chosen = logits[labels[warp_index()]];
    double own = row.top + log(row.sum) - chosen;
    atomicAdd(&loss->value, own / rows);
    atomicAdd(&loss->tolerance, (row.log_error(chosen) + own * positive_sum_error(rows)) / rows);
}

extern "C" void reference(const float *logits, const long long *labels, Expected *loss, int rows, int cols) {
    cudaMemset(loss, 0, sizeof *loss);
    expect<<<blocks_for_warps(rows), BLOCK>>>(logits, labels, loss, rows, cols);
}
