#include "families/answers.cuh"

extern "C" void reference(const float *x, Answers y, int rows, int cols) {
    expect_each(y, rows * cols, [=] __device__(int i) { return exactly(x[i % rows * cols + i / rows]); });
}
