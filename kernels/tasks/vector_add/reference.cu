#include "families/answers.cuh"

extern "C" void reference(const float *a, const float *b, Answers c, int n) {
    expect_each(c, n, [=] __device__(int i) { return exactly(double(a[i]) + b[i]); });
}
