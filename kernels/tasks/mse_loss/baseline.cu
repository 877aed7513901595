#include "families/total_baseline.cuh"

struct MseLoss {
    const float *predictions, *targets;

    __device__ float term(int i) const {
        float miss = predictions[i] - targets[i];
        return miss * miss;
    }
};

extern "C" void solve(const float *predictions, const float *targets, float *loss, int n) {
    launch_total(MseLoss{predictions, targets}, loss, n, 1.0f / n);
}
