#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x > 0 ? x : __expf(x) - 1;
}
