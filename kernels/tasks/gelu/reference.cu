#include "families/activation_reference.cuh"

__device__ Expected activation(double x) {
    return formula(x / 2 * erfc(-x / sqrt(2.0)), x);
}
