#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    return formula(x * fmin(fmax(x / 6 + 0.5, 0.0), 1.0), x);
}
