#include <cuda_bf16.h>

#include "families/tma_pipeline.cuh"

struct Product {
    using Sum = float;
    __nv_bfloat16 *c;

    __device__ void multiply(Sum (&sums)[4], uint4 left, uint2 right, int, int, int) const {
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
    }

    __device__ void store(int index, Sum first, Sum second) const {
        *reinterpret_cast<__nv_bfloat162 *>(c + index) = __floats2bfloat162_rn(first, second);
    }
};

extern "C" void solve(const __nv_bfloat16 *a, const __nv_bfloat16 *b, __nv_bfloat16 *c, int m, int n, int k) {
    launch_pipeline(a, b, Product{c}, m, n, 2 * k);
}
