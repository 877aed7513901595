#include "families/total_baseline.cuh"

struct HuberLoss {
    const float *predictions, *targets;

    __device__ float term(int i) const {
        float miss = fabsf(predictions[i] - targets[i]);
        return miss < 1 ? miss * miss / 2 : miss - 0.5f;
    }
};

extern "C" void solve(const float *predictions, const float *targets, float *loss, int n) {
    launch_total(HuberLoss{predictions, targets}, loss, n, 1.0f / n);
}
