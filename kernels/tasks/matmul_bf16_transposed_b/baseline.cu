#include <cuda_bf16.h>

#include "families/matmul_baseline.cuh"

extern "C" void solve(const __nv_bfloat16 *a, const __nv_bfloat16 *b, __nv_bfloat16 *c, int m, int n, int k) {
    launch_product(AlongK<__nv_bfloat16>{a, m, k}, AlongK<__nv_bfloat16>{b, n, k}, c, {1, m, n, k});
}
