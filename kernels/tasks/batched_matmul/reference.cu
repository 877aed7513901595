#include "families/matmul_reference.cuh"

extern "C" void reference(const float *a, const float *b, Expected *c, int batch, int m, int n, int k) {
    expect_product(AlongK<float>{a, m, k}, AcrossK<float>{b, n, k}, c, {batch, m, n, k}, IN_FLOAT);
}
