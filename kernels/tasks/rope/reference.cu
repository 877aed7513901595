#include "families/answers.cuh"

extern "C" void reference(const float *x, const float *cosines, const float *sines, Answers y, int length,
                          int heads, int dim) {
    expect_each(y, length * heads * dim, [=] __device__(int i) {
        int pairs = dim / 2, angle = i / (heads * dim) * pairs + i % pairs;
        double partner = i % dim < pairs ? -x[i + pairs] : x[i - pairs];
        double along = double(x[i]) * cosines[angle], across = partner * sines[angle];
        return formula(along + across, fabs(along) + fabs(across));
    });
}
