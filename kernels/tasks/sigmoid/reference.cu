#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    // A kernel may use tanh(x / 2) / 2 + 1 / 2.
    return {1 / (1 + exp(-x)), FORMULA_ERROR + TANH_ERROR / 2};
}
