#include <cuda_fp16.h>

#include "families/matmul_reference.cuh"

extern "C" void reference(const half *a, const half *b, Expected *c, int m, int n, int k) {
    expect_product(AlongK<half>{a, m, k}, AcrossK<half>{b, n, k}, c, {1, m, n, k}, TO_HALF);
}
