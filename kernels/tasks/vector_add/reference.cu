#include "families/reference.cuh"

__global__ void expect(const float *a, const float *b, Expected *c, int n) {
    int i = thread_index();
    if (i < n)
        c[i] = exactly(double(a[i]) + b[i]);
}

extern "C" void reference(const float *a, const float *b, Expected *c, int n) {
    expect<<<blocks_for_threads(n), BLOCK>>>(a, b, c, n);
}
