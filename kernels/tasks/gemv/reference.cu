#include "families/gemv_reference.cuh"

extern "C" void reference(const float *a, const float *x, Expected *y, int m, int k) {
    expect_gemv(AlongK<float>{a, m, k}, AlongK<float>{x, 1, k}, y, m, k, IN_FLOAT);
}
