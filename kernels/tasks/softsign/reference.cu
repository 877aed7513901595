#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    return formula(x / (1 + fabs(x)), 1);
}
