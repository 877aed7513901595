#include "families/total_reference.cuh"

struct MseLoss {
    const float *predictions, *targets;

    __device__ double term(int i) const {
        double miss = double(predictions[i]) - targets[i];
        return miss * miss;
    }

    __device__ Expected finish(Terms terms, int n) const {
        return terms.positive_mean(n);
    }
};

extern "C" void reference(const float *predictions, const float *targets, Expected *loss, int n) {
    expect_total(MseLoss{predictions, targets}, loss, n);
}
