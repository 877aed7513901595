#include "families/answers.cuh"

extern "C" void reference(const float *x, Answers y, int n) {
    expect_each(y, n, [=] __device__(int i) { return exactly(fmaxf(x[i], 0)); });
}
