#include "families/total_reference.cuh"

struct HuberLoss {
    const float *predictions, *targets;

    __device__ double term(int i) const {
        double miss = fabs(double(predictions[i]) - targets[i]);
        return miss < 1 ? miss * miss / 2 : miss - 0.5;
    }

    __device__ Expected finish(Terms terms, int n) const {
        return terms.positive_mean(n);
    }
};

extern "C" void reference(const float *predictions, const float *targets, Expected *loss, int n) {
    expect_total(HuberLoss{predictions, targets}, loss, n);
}
