#include "families/matmul_baseline.cuh"
#include "families/nvfp4.cuh"

extern "C" void solve(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *b,
                      const __nv_fp8_e4m3 *b_scales, half *c, int m, int n, int k) {
    launch_product(Nvfp4{a, a_scales, k}, Nvfp4{b, b_scales, k}, c, {1, m, n, k});
}
