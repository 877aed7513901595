#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x > 0 ? 1.050701f * x : fmaf(1.7580993f, __expf(x), -1.7580993f);
}
