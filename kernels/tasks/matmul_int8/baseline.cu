#include "families/matmul_baseline.cuh"

extern "C" void solve(const signed char *a, const signed char *b, int *c, int m, int n, int k) {
    launch_product<int>(AlongK<signed char>{a, m, k}, AlongK<signed char>{b, n, k}, c, {1, m, n, k});
}
