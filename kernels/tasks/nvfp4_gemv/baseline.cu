#include "families/gemv_baseline.cuh"
#include "families/nvfp4.cuh"

extern "C" void solve(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *x,
                      const __nv_fp8_e4m3 *x_scales, half *y, int m, int k) {
    launch_gemv(Nvfp4{a, a_scales, k}, Nvfp4{x, x_scales, k}, y, m, k);
}
