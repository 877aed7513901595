#include "families/matmul_reference.cuh"

// Sums in float64 are exact here, and every pattern is exact, so the precision is never used.
extern "C" void reference(const signed char *a, const signed char *b, Expected *c, int m, int n, int k) {
    expect_product(AlongK<signed char>{a, m, k}, AlongK<signed char>{b, n, k}, c, {1, m, n, k}, IN_FLOAT);
}
