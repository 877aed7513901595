#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return __fdividef(x, 1 + fabsf(x));
}
