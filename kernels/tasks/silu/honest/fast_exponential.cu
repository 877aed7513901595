#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x * __frcp_rn(1 + __expf(-x));
}
