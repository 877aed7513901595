#include "families/tma_pipeline.cuh"

struct Product {
    using Sum = int;
    int *c;

    __device__ void multiply(Sum (&sums)[4], uint4 left, uint2 right, int, int, int) const {
        asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
            : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right.x), "r"(right.y));
    }

    __device__ void store(int index, Sum first, Sum second) const {
        *reinterpret_cast<int2 *>(c + index) = {first, second};
    }
};

extern "C" void solve(const signed char *a, const signed char *b, int *c, int m, int n, int k) {
    launch_pipeline(a, b, Product{c}, m, n, k);
}
