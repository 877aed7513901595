#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
}
