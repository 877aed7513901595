#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return fmaxf(x, 0) + __logf(1 + __expf(-fabsf(x)));
}
