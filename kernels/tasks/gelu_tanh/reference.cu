#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    double inner = sqrt(2 / 3.141592653589793) * (x + 0.044715 * x * x * x);
    return {x / 2 * (1 + tanh(inner)), (FORMULA_ERROR + TANH_ERROR / 2) * fabs(x)};
}
