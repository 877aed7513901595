#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "families/tma_pipeline.cuh"

struct Product {
    using Sum = float;
    Scales<unsigned> a_scales, b_scales;
    half *c;

    __device__ void multiply(Sum (&sums)[4], uint4 left, uint2 right, int row, int column, int step) const {
        asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32."
            "ue4m3 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, %10, {0, 0}, %11, {0, 0};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y),
              "r"(a_scales.of_left(row, step)), "r"(b_scales.of_right(column, step)));
    }

    __device__ void store(int index, Sum first, Sum second) const {
        *reinterpret_cast<half2 *>(c + index) = __floats2half2_rn(first, second);
    }
};

extern "C" void solve(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *b,
                      const __nv_fp8_e4m3 *b_scales, half *c, int m, int n, int k) {
    launch_pipeline(
        a, b, Product{{(const unsigned *)a_scales, m, k / 64}, {(const unsigned *)b_scales, n, k / 64}, c}, m,
        n, k / 2);
}
