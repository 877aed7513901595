#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    double value = x > 0 ? x : 0.01 * x;
    return formula(value, value);
}
