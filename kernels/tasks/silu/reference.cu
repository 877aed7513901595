#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    // A kernel may take the sigmoid from tanh.
    return {x / (1 + exp(-x)), (FORMULA_ERROR + TANH_ERROR / 2) * fabs(x)};
}
