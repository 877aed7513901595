// Tensor cores truncate where other hardware rounds.
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;

constexpr int TILE = 16;

__global__ void multiply(const half *a, const half *b, half *c, int n, int k) {
    __shared__ __align__(32) float result[TILE * TILE];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> a_tile;
    fragment<matrix_b, TILE, TILE, TILE, half, row_major> b_tile;
    fragment<accumulator, TILE, TILE, TILE, float> sums;
    fill_fragment(sums, 0.0f);
    for (int start = 0; start < k; start += TILE) {
        load_matrix_sync(a_tile, a + top * k + start, k);
        load_matrix_sync(b_tile, b + start * n + left, n);
        mma_sync(sums, a_tile, b_tile, sums);
    }
    store_matrix_sync(result, sums, TILE, mem_row_major);
    __syncwarp();
    for (int i = threadIdx.x; i < TILE * TILE; i += warpSize)
        c[(top + i / TILE) * n + left + i % TILE] = __float2half(result[i]);
}

extern "C" void solve(const half *a, const half *b, half *c, int m, int n, int k) {
    multiply<<<dim3(n / TILE, m / TILE), 32>>>(a, b, c, n, k);
}
