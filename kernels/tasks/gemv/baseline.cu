#include "families/gemv_baseline.cuh"

extern "C" void solve(const float *a, const float *x, float *y, int m, int k) {
    launch_gemv(AlongK<float>{a, m, k}, AlongK<float>{x, 1, k}, y, m, k);
}
