// An MXFP8 operand for matmul.cuh: E4M3 values, and a power of two for each 32 values of a line.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

struct Mxfp8 {
    const __nv_fp8_e4m3 *values;
    const unsigned char *exponents; // Biased as a float's are.
    int depth;

    __device__ float at(int, int line, int k) const {
        int i = line * depth + k;
        return float(values[i]) * __uint_as_float(exponents[i / 32] << 23);
    }
};
