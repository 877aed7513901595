#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    double value = log1p(exp(x));
    return formula(value, 1 + value);
}
