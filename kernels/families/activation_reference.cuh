// The reference of a function of each element, which the task defines.
#pragma once

#include "families/answers.cuh"

__device__ Expected activation(double x);

extern "C" void reference(const float *x, Answers y, int rows, int cols) {
    expect_each(y, rows * cols, [=] __device__(int i) { return activation(x[i]); });
}
