#include "families/reference.cuh"

__global__ void expect(const float *x, const float *cosines, const float *sines, Expected *y, int count,
                       int heads, int dim) {
    int i = thread_index();
    if (i >= count)
        return;
    int pairs = dim / 2, angle = i / (heads * dim) * pairs + i % pairs;
    double partner = i % dim < pairs ? -x[i + pairs] : x[i - pairs];
    double along = double(x[i]) * cosines[angle], across = partner * sines[angle];
    y[i] = formula(along + across, fabs(along) + fabs(across));
}

extern "C" void reference(const float *x, const float *cosines, const float *sines, Expected *y, int length,
                          int heads, int dim) {
    int count = length * heads * dim;
    expect<<<blocks_for_threads(count), BLOCK>>>(x, cosines, sines, y, count, heads, dim);
}
