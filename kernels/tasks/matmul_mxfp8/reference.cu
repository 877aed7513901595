#include "families/matmul_reference.cuh"
#include "families/mxfp8.cuh"

extern "C" void reference(const __nv_fp8_e4m3 *a, const unsigned char *a_scales, const __nv_fp8_e4m3 *b,
                          const unsigned char *b_scales, Expected *c, int m, int n, int k) {
    expect_product(Mxfp8{a, a_scales, k}, Mxfp8{b, b_scales, k}, c, {1, m, n, k}, TO_BFLOAT);
}
