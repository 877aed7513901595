#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    constexpr double SCALE = 1.0507009873554805, ALPHA = 1.6732632423543772;
    return x > 0 ? formula(SCALE * x, SCALE * x) : formula(SCALE * ALPHA * expm1(x), SCALE * ALPHA);
}
