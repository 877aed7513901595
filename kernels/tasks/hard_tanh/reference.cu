#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    return formula(fmin(fmax(x, -1.0), 1.0), 1);
}
