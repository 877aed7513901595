#include "families/total_baseline.cuh"

struct Sum {
    const float *x;

    __device__ float term(int i) const {
        return x[i];
    }
};

extern "C" void solve(const float *x, float *out, int n) {
    launch_total(Sum{x}, out, n, 1);
}
