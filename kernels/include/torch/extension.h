/* As much of PyTorch's C++ API as a launcher needs. Its parts are in aten/. */
#pragma once

#include <algorithm>
#include <cfloat>
#include <cstdio>
#include <functional>
#include <iostream>
#include <memory>
#include <numeric>
#include <stdexcept>

#include "aten/bindings.h"
#include "aten/dispatch.h"
#include "aten/functions.h"

#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 5
#define TORCH_VERSION_PATCH 0

namespace c10 {

using Error = std::runtime_error;

template <class... Pieces>
std::string str(const Pieces &...pieces) {
    std::ostringstream text;
    (text << ... << pieces);
    return text.str();
}

} // namespace c10

/* Its members need ATen/cuda/CUDAContext.h, as in PyTorch. */
namespace at::cuda {}
namespace c10::cuda {}

namespace torch {

using namespace at;

using Dtype = ScalarType;
constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
constexpr Dtype kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
constexpr Dtype kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;

namespace cuda {
inline bool is_available() {
    return true;
}
inline size_t device_count() {
    return 1;
}
inline void synchronize(int64_t = -1) {
    cudaDeviceSynchronize();
}
} // namespace cuda

} // namespace torch
