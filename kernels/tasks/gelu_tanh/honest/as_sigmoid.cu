#include "families/activation_baseline.cuh"

__device__ float activation(float x) {
    return x / (1 + __expf(-x * (1.5957691f + 0.07135482f * x * x)));
}
