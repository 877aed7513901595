#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x * tanhf(log1pf(expf(x)));
}
