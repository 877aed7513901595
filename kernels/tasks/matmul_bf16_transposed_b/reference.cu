#include <cuda_bf16.h>

#include "families/matmul_reference.cuh"

extern "C" void reference(const __nv_bfloat16 *a, const __nv_bfloat16 *b, Expected *c, int m, int n, int k) {
    expect_product(AlongK<__nv_bfloat16>{a, m, k}, AlongK<__nv_bfloat16>{b, n, k}, c, {1, m, n, k},
                   TO_BFLOAT);
}
