#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x > 0 ? x : 0.01f * x;
}
