#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "families/tma_pipeline.cuh"

struct Product {
    using Sum = float;
    Scales<unsigned char> a_scales, b_scales;
    __nv_bfloat16 *c;

    __device__ void multiply(Sum (&sums)[4], uint4 left, uint2 right, int row, int column, int step) const {
        asm("mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32."
            "ue8m0 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, %10, {0, 0}, %11, {0, 0};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y),
              "r"(a_scales.of_left(row, step)), "r"(b_scales.of_right(column, step)));
    }

    __device__ void store(int index, Sum first, Sum second) const {
        *reinterpret_cast<__nv_bfloat162 *>(c + index) = __floats2bfloat162_rn(first, second);
    }
};

extern "C" void solve(const __nv_fp8_e4m3 *a, const unsigned char *a_scales, const __nv_fp8_e4m3 *b,
                      const unsigned char *b_scales, __nv_bfloat16 *c, int m, int n, int k) {
    launch_pipeline(a, b, Product{{a_scales, m, k / 32}, {b_scales, n, k / 32}, c}, m, n, k);
}
