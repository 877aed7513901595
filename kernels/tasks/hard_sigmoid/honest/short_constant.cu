#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return __saturatef(fmaf(x, 0.166667f, 0.5f));
}
