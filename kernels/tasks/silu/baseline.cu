#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x / (1 + expf(-x));
}
