#include "families/total_reference.cuh"

struct DotProduct {
    const float *a, *b;

    __device__ double term(int i) const {
        return double(a[i]) * b[i];
    }

    __device__ Expected finish(Terms terms, int n) const {
        return terms.expected(n);
    }
};

extern "C" void reference(const float *a, const float *b, Expected *out, int n) {
    expect_total(DotProduct{a, b}, out, n);
}
