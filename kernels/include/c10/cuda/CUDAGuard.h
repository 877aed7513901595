#pragma once

#include <c10/cuda/CUDAStream.h>

namespace c10::cuda {
using CUDAGuard = Guard;
using OptionalCUDAGuard = Guard;
using CUDAStreamGuard = Guard;
} // namespace c10::cuda
