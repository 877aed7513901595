// An NVFP4 operand for matmul.cuh: two E2M1 values a byte, the first in the low bits, and an E4M3 scale for
// each 16 values of a line.
#pragma once

#include <cuda_fp16.h>
#include <cuda_fp8.h>

struct Nvfp4 {
    const unsigned char *pairs;
    const __nv_fp8_e4m3 *scales;
    int depth;

    __device__ float at(int, int line, int k) const {
        int i = line * depth + k;
        int code = pairs[i / 2] >> (i % 2 * 4);
        int exponent = (code >> 1) & 3, fraction = code & 1;
        float magnitude = exponent == 0 ? 0.5f * fraction : 0.25f * ((2 + fraction) << exponent);
        return (code & 8 ? -magnitude : magnitude) * float(scales[i / 16]);
    }
};
