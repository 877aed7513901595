#include "families/matmul_baseline.cuh"

extern "C" void solve(const float *a, const float *b, float *c, int m, int n, int k) {
    launch_product(AlongK<float>{a, m, k}, AlongK<float>{b, n, k}, c, {1, m, n, k});
}
