// Measures how fast one SM's tensor cores multiply each type. It takes one block.
#pragma once

#include "kernels/harness/arithmetic.h"

enum {
    CHAINS = 4, // Independent sums for each warp, which hide an instruction's latency.
    TURNS = 256,
};

#define OPERANDS "{%4, %4, %4, %4}, {%4, %4}"
#define SUMS "{%0, %1, %2, %3}"
#define SCALES ", %4, {0, 0}, %4, {0, 0};"
#define MMA(form, rest)                                                                                      \
    asm volatile("mma.sync.aligned." form " " SUMS ", " OPERANDS ", " SUMS rest                              \
                 : "+r"(sums.x), "+r"(sums.y), "+r"(sums.z), "+r"(sums.w)                                    \
                 : "r"(operand))

// Gives the instruction's k, or 0 where the card has none. GeForce cards halve the rate of plain fp8, but not
// that of fp8 with block scales.
template <Arithmetic KIND>
static __device__ int multiply(uint4 &sums, unsigned operand) {
    switch (KIND) {
    case ARITHMETIC_TF32:
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", ";");
        return 8;
    case ARITHMETIC_F16:
        MMA("m16n8k16.row.col.f32.f16.f16.f32", ";");
        return 16;
    case ARITHMETIC_F16_SUMS:
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %2, %2, %2}, {%2, %2}, "
            "{%0, %1};"
            : "+r"(sums.x), "+r"(sums.y)
            : "r"(operand));
        return 16;
    case ARITHMETIC_INT8:
        MMA("m16n8k32.row.col.s32.s8.s8.s32", ";");
        return 32;
#if __CUDA_ARCH_FAMILY_SPECIFIC__ >= 1200
    case ARITHMETIC_FP8:
        MMA("m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0", SCALES);
        return 32;
    case ARITHMETIC_FP4:
        MMA("m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue4m3", SCALES);
        return 64;
#elif __CUDA_ARCH__ == 890
    case ARITHMETIC_FP8:
        MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", ";");
        return 32;
#endif
    default:
        return 0;
    }
}

// The operand is 0, which the assembler cannot know. The store of the sums keeps them alive, and never
// happens.
template <Arithmetic KIND>
static __device__ void measure(MeasuredRates *rates, unsigned operand) {
    uint4 sums[CHAINS];
    for (unsigned chain = 0; chain < CHAINS; chain++)
        sums[chain] = {operand * (chain + 1), operand, operand, operand};
    int depth = 0;
    __syncthreads();
    const long long start = clock64();
#pragma unroll 2
    for (int turn = 0; turn < TURNS; turn++)
        for (uint4 &chain : sums)
            depth = multiply<KIND>(chain, operand);
    unsigned any = 0;
    for (const uint4 &chain : sums)
        any |= chain.x | chain.y | chain.z | chain.w;
    if (any != 0)
        rates->flops_per_cycle[ARITHMETIC_F32] = 0;
    __syncthreads();
    const float flops = 2.0f * 16 * 8 * depth * CHAINS * TURNS * (blockDim.x / warpSize);
    const float rate = flops / float(clock64() - start + 1);
    if (threadIdx.x == 0)
        rates->flops_per_cycle[KIND] = fmaxf(rates->flops_per_cycle[KIND], rate);
}

// Raises each rate to what it measures.
extern "C" __global__ void measure_rates(MeasuredRates *rates, unsigned zero) {
    measure<ARITHMETIC_TF32>(rates, zero);
    measure<ARITHMETIC_F16>(rates, zero);
    measure<ARITHMETIC_F16_SUMS>(rates, zero);
    measure<ARITHMETIC_FP8>(rates, zero);
    measure<ARITHMETIC_INT8>(rates, zero);
    measure<ARITHMETIC_FP4>(rates, zero);
}
