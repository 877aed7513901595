#include "families/reference.cuh"

__global__ void expect(const float *gate, const float *up, Expected *y, int count) {
    int i = thread_index();
    if (i >= count)
        return;
    // A kernel may take the sigmoid from tanh.
    double product = double(gate[i]) * up[i];
    y[i] = {product / (1 + exp(-double(gate[i]))), (FORMULA_ERROR + TANH_ERROR / 2) * fabs(product)};
}

extern "C" void reference(const float *gate, const float *up, Expected *y, int rows, int cols) {
    expect<<<blocks_for_threads(rows * cols), BLOCK>>>(gate, up, y, rows * cols);
}
