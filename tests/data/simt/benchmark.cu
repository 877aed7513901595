// Typical kernels for tests/benchmarks/cpu_engine. Blocks have 256 threads, and matrices are N x N.
#include <cuda_fp16.h>
#include <mma.h>

#define KERNEL(name) extern "C" __global__ void name(const float *a, const float *b, float *c)
#define T ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)
constexpr int N = 512;

KERNEL(vector_add) {
    c[BLOCK * 256 + T] = a[BLOCK * 256 + T] + b[BLOCK * 256 + T];
}

KERNEL(naive_matmul) {
    int row = BLOCK / 32 * 16 + T / 16, column = BLOCK % 32 * 16 + T % 16;
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += a[row * N + k] * b[k * N + column];
    c[row * N + column] = sum;
}

KERNEL(tiled_matmul) {
    __shared__ float left[16][16], right[16][17];
    int y = T / 16, x = T % 16, row = BLOCK / 32 * 16 + y, column = BLOCK % 32 * 16 + x;
    float sum = 0;
    for (int start = 0; start < N; start += 16) {
        left[y][x] = a[row * N + start + x];
        right[y][x] = b[(start + y) * N + column];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * N + column] = sum;
}

KERNEL(register_matmul) {
    __shared__ float4 left[16][16], right[16][16];
    int y = T / 16, x = T % 16, row = BLOCK / 8 * 64, column = BLOCK % 8 * 64;
    float sums[4][4] = {};
    for (int start = 0; start < N; start += 16) {
        left[y][x] = *(const float4 *)&a[(start + y) * N + row + 4 * x];
        right[y][x] = *(const float4 *)&b[(start + y) * N + column + 4 * x];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 16; k++) {
            float4 u = left[k][y], v = right[k][x];
            for (int i = 0; i < 16; i++)
                sums[i / 4][i % 4] += (&u.x)[i / 4] * (&v.x)[i % 4];
        }
        __syncthreads();
    }
    for (int i = 0; i < 16; i++)
        c[(row + 4 * y + i / 4) * N + column + 4 * x + i % 4] = sums[i / 4][i % 4];
}

KERNEL(wmma_matmul) {
    using namespace nvcuda::wmma;
    int tile = BLOCK * 8 + T / 32, row = tile / 32 * 16, column = tile % 32 * 16;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, row_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < N; k += 16) {
        load_matrix_sync(left, (const half *)a + row * N + k, N);
        load_matrix_sync(right, (const half *)b + k * N + column, N);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * N + column, sum, N, mem_row_major);
}

KERNEL(tree_sum) {
    __shared__ float sums[256];
    sums[T] = a[BLOCK * 256 + T];
    __syncthreads();
    for (int gap = 128; gap > 0; gap /= 2) {
        if (T < gap)
            sums[T] += sums[T + gap];
        __syncthreads();
    }
    if (T == 0)
        c[BLOCK] = sums[0];
}

KERNEL(warp_softmax) {
    int row = (BLOCK * 8 + T / 32) * N;
    float sum = 0;
    for (int i = T % 32; i < N; i += 32)
        sum += c[row + i] = expf(a[row + i]);
    for (int gap = 16; gap > 0; gap /= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, gap);
    for (int i = T % 32; i < N; i += 32)
        c[row + i] /= sum;
}

KERNEL(histogram) {
    __shared__ int counts[256];
    counts[T] = 0;
    __syncthreads();
    for (int i = T; i < 8 * N; i += 256)
        atomicAdd(counts + (int)(a[BLOCK * 8 * N + i] * 255), 1);
    __syncthreads();
    c[BLOCK * 256 + T] = counts[T];
}

// A tile that stays in shared memory, so that nearly all the work is ldmatrix and mma.
KERNEL(mma_matmul) {
    __shared__ alignas(16) half tile[64][72];
    for (int i = T; i < 64 * 64; i += 256)
        tile[i / 64][i % 64] = a[i];
    __syncthreads();
    float sums[4][4][4] = {};
    for (int k = 0; k < N; k += 16) {
        unsigned parts[6][4];
        for (int i = 0; i < 6; i++)
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                         : "=r"(parts[i][0]), "=r"(parts[i][1]), "=r"(parts[i][2]), "=r"(parts[i][3])
                         : "r"((unsigned)__cvta_generic_to_shared(&tile[i % 4 * 16 + T % 16][k % 64 + T / 16 % 2 * 8])));
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < 4; j++)
                asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                    : "+f"(sums[i][j][0]), "+f"(sums[i][j][1]), "+f"(sums[i][j][2]), "+f"(sums[i][j][3])
                    : "r"(parts[i][0]), "r"(parts[i][1]), "r"(parts[i][2]), "r"(parts[i][3]),
                      "r"(parts[4 + j / 2][j % 2]), "r"(parts[4 + j / 2][j % 2 + 2]));
    }
    for (int i = 0; i < 64; i++)
        c[(BLOCK * 64 + i) * 256 + T] = sums[i / 16][i / 4 % 4][i % 4];
}
