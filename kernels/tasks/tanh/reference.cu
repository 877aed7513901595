#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    double value = tanh(x);
    return {value, FORMULA_ERROR + TANH_ERROR * fabs(value)};
}
