#include "families/reference.cuh"

__global__ void expect(const float *x, Expected *y, int rows, int cols) {
    int i = thread_index();
    if (i < rows * cols)
        y[i] = exactly(x[i % rows * cols + i / rows]);
}

extern "C" void reference(const float *x, Expected *y, int rows, int cols) {
    expect<<<blocks_for_threads(rows * cols), BLOCK>>>(x, y, rows, cols);
}
