#include "families/reference.cuh"

__global__ void expect(const float *x, Expected *y, int n) {
    int i = thread_index();
    if (i < n)
        y[i] = exactly(fmaxf(x[i], 0));
}

extern "C" void reference(const float *x, Expected *y, int n) {
    expect<<<blocks_for_threads(n), BLOCK>>>(x, y, n);
}
