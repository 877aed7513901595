#include "families/total_baseline.cuh"

struct DotProduct {
    const float *a, *b;

    __device__ float term(int i) const {
        return a[i] * b[i];
    }
};

extern "C" void solve(const float *a, const float *b, float *out, int n) {
    launch_total(DotProduct{a, b}, out, n, 1);
}
