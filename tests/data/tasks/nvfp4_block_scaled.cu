// nvfp4_gemm with SM12x's block-scaled MMA: a warp for each 16 x 8 tile, straight from the task's layout.
#include <cuda_fp16.h>
#include <cuda_fp8.h>

// Each word holds eight values, or the four scales of 64 values.
__global__ void multiply(const unsigned *a, const unsigned *a_scales, const unsigned *b,
                         const unsigned *b_scales, half *c, int n, int k) {
    int group = threadIdx.x / 4, member = threadIdx.x % 4;
    int row = blockIdx.y * 16 + group, col = blockIdx.x * 8 + group;
    float sums[4] = {};
    for (int step = 0; step < k / 64; step++) {
        const unsigned *upper = a + row * (k / 8) + step * 8 + member, *lower = upper + k;
        const unsigned *right = b + col * (k / 8) + step * 8 + member;
        unsigned left_scales = a_scales[(row + member % 2 * 8) * (k / 64) + step];
        unsigned right_scales = b_scales[col * (k / 64) + step];
        asm("mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32."
            "ue4m3 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3}, %10, {0, 0}, %11, {0, 0};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(upper[0]), "r"(lower[0]), "r"(upper[4]), "r"(lower[4]), "r"(right[0]), "r"(right[4]),
              "r"(left_scales), "r"(right_scales));
    }
    for (int i = 0; i < 4; i++)
        c[(row + i / 2 * 8) * n + blockIdx.x * 8 + member * 2 + i % 2] = __float2half(sums[i]);
}

extern "C" void solve(const unsigned char *a, const __nv_fp8_e4m3 *a_scales, const unsigned char *b,
                      const __nv_fp8_e4m3 *b_scales, half *c, int m, int n, int k) {
    multiply<<<dim3(n / 8, m / 16), 32>>>((const unsigned *)a, (const unsigned *)a_scales,
                                          (const unsigned *)b, (const unsigned *)b_scales, c, n, k);
}
