#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return fminf(fmaxf(x, -1), 1);
}
