#include "families/gemv_reference.cuh"
#include "families/nvfp4.cuh"

extern "C" void reference(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *x,
                          const __nv_fp8_e4m3 *x_scales, Expected *y, int m, int k) {
    expect_gemv(Nvfp4{a, a_scales, k}, Nvfp4{x, x_scales, k}, y, m, k, TO_HALF);
}
