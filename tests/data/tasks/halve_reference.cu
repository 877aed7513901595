#include "families/answers.cuh"

extern "C" void reference(Answers y, int n, const float *y_before) {
    expect_each(y, n, [=] __device__(int i) { return exactly(0.5 * y_before[i]); });
}
