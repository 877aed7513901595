#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x > 20 ? x : log1pf(expf(x));
}
