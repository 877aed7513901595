#pragma once

#include <torch/extension.h>

#define C10_CUDA_CHECK(call)                                                                                 \
    do {                                                                                                     \
        const cudaError_t __error = call;                                                                    \
        if (__error != cudaSuccess)                                                                          \
            __kassay_failed_check(#call " == cudaSuccess", cudaGetErrorString(__error));                     \
    } while (0)

#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
