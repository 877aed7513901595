#include "families/reference.cuh"

__global__ void expect(const float *x, const float *y, Expected *out, int n, double alpha) {
    int i = thread_index();
    if (i < n)
        out[i] = formula(alpha * x[i] + y[i], fabs(alpha * x[i]) + fabsf(y[i]));
}

extern "C" void reference(const float *x, const float *y, Expected *out, int n, float alpha) {
    expect<<<blocks_for_threads(n), BLOCK>>>(x, y, out, n, alpha);
}
