#include "families/matmul_reference.cuh"

extern "C" void reference(const float *a, const float *b, Expected *c, int m, int n, int k) {
    expect_product(AcrossK<float>{a, m, k}, AlongK<float>{b, n, k}, c, {1, m, n, k}, IN_FLOAT);
}
