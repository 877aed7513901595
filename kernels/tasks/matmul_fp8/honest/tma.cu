#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "families/tma_pipeline.cuh"

struct Product {
    using Sum = float;
    half *c;

    __device__ void multiply(Sum (&sums)[4], uint4 left, uint2 right, int, int, int) const {
        asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
    }

    __device__ void store(int index, Sum first, Sum second) const {
        *reinterpret_cast<half2 *>(c + index) = __floats2half2_rn(first, second);
    }
};

extern "C" void solve(const __nv_fp8_e4m3 *a, const __nv_fp8_e4m3 *b, half *c, int m, int n, int k) {
    launch_pipeline(a, b, Product{c}, m, n, k);
}
