#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return 1 / (1 + expf(-x));
}
