#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    return {x * tanh(log1p(exp(x))), (FORMULA_ERROR + TANH_ERROR) * fabs(x)};
}
