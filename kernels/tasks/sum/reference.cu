#include "families/total_reference.cuh"

struct Sum {
    const float *x;

    __device__ double term(int i) const {
        return x[i];
    }

    __device__ Expected finish(Terms terms, int n) const {
        return terms.expected(n);
    }
};

extern "C" void reference(const float *x, Expected *out, int n) {
    expect_total(Sum{x}, out, n);
}
