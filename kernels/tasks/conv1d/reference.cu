#include "families/reference.cuh"

__global__ void expect(const float *x, const float *weights, Expected *y, int count, int taps) {
    int i = thread_index();
    if (i >= count || !is_wanted(i))
        return;
    Terms terms = {};
    for (int tap = 0; tap < taps; tap++)
        terms.add(double(x[i + tap]) * weights[tap]);
    y[i] = terms.expected(taps);
}

extern "C" void reference(const float *x, const float *weights, Expected *y, int n, int taps) {
    int count = n - taps + 1;
    expect<<<blocks_for_threads(count), BLOCK>>>(x, weights, y, count, taps);
}
