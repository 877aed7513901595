#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    return x > 0 ? formula(x, x) : formula(expm1(x), 1);
}
