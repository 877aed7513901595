#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x * fminf(fmaxf(x / 6 + 0.5f, 0), 1);
}
