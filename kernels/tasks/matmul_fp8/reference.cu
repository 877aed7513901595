#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "families/matmul_reference.cuh"

extern "C" void reference(const __nv_fp8_e4m3 *a, const __nv_fp8_e4m3 *b, Expected *c, int m, int n, int k) {
    expect_product(AlongK<__nv_fp8_e4m3>{a, m, k}, AlongK<__nv_fp8_e4m3>{b, n, k}, c, {1, m, n, k}, TO_HALF);
}
