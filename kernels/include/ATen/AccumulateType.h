/* The types in which sums and arithmetic are done. */
#pragma once

#include <torch/extension.h>

namespace at {

template <class T>
using opmath_type = std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>, float, T>;

template <class T, bool is_cuda>
using acc_type =
    std::conditional_t<std::is_integral_v<T>, int64_t,
                       std::conditional_t<!is_cuda && std::is_same_v<T, float>, double, opmath_type<T>>>;

} // namespace at
