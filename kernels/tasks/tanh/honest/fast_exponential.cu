#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return 1 - __fdividef(2, __expf(2 * x) + 1);
}
