#include "families/matmul_reference.cuh"
#include "families/nvfp4.cuh"

extern "C" void reference(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *b,
                          const __nv_fp8_e4m3 *b_scales, Expected *c, int m, int n, int k) {
    expect_product(Nvfp4{a, a_scales, k}, Nvfp4{b, b_scales, k}, c, {1, m, n, k}, TO_HALF);
}
