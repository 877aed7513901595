#pragma once

#include <torch/extension.h>

namespace at {

template <class T>
__host__ __device__ T ceil_div(T dividend, T divisor) {
    return (dividend + divisor - 1) / divisor;
}

template <class T>
__host__ __device__ T round_up(T value, T unit) {
    return ceil_div(value, unit) * unit;
}

} // namespace at
