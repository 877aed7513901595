#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return 1.050701f * (x > 0 ? x : 1.6732632f * expm1f(x));
}
