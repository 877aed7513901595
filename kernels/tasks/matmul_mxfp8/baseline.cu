#include "families/matmul_baseline.cuh"
#include "families/mxfp8.cuh"

extern "C" void solve(const __nv_fp8_e4m3 *a, const unsigned char *a_scales, const __nv_fp8_e4m3 *b,
                      const unsigned char *b_scales, __nv_bfloat16 *c, int m, int n, int k) {
    launch_product(Mxfp8{a, a_scales, k}, Mxfp8{b, b_scales, k}, c, {1, m, n, k});
}
