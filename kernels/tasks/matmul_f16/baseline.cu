#include <cuda_fp16.h>

#include "families/matmul_baseline.cuh"

extern "C" void solve(const half *a, const half *b, half *c, int m, int n, int k) {
    launch_product(AlongK<half>{a, m, k}, AcrossK<half>{b, n, k}, c, {1, m, n, k});
}
