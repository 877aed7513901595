#include "families/matmul_baseline.cuh"

extern "C" void solve(const float *a, const float *b, float *c, int batch, int m, int n, int k) {
    launch_product(AlongK<float>{a, m, k}, AcrossK<float>{b, n, k}, c, {batch, m, n, k});
}
