/* Answers for each of PyTorch's headers that has no stand-in, with all that such a header might bring in. */
#pragma once

#include <ATen/AccumulateType.h>
#include <ATen/ceil_div.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <cfloat>
#include <torch/extension.h>
