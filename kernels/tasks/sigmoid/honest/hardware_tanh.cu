#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return 0.5f * __tanhf(0.5f * x) + 0.5f;
}
