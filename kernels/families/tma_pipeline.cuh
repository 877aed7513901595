// An honest product for the tasks whose operands both lie along k. One warp loads tiles through tensor maps,
// and eight multiply them. It deals in bytes, since the matrix instructions of every type take 32 bytes of k.
//
// A `Product` has the type `Sum`, and two device functions:
//   multiply(sums, left, right, row, column, step) adds the 16 x 8 tile at that place, for that step of k;
//   store(index, first, second) writes two neighbouring outputs.
#pragma once

#include <cuda.h>

constexpr int TILE = 128, TILE_DEPTH = 128, STEP = 32; // The last two in bytes.
constexpr int STAGES = 3, CONSUMERS = 8, WARP_ROWS = 64, WARP_COLUMNS = 32, SWIZZLE_ALIGNMENT = 1024;

struct Stages {
    char a[STAGES][TILE * TILE_DEPTH], b[STAGES][TILE * TILE_DEPTH];
    unsigned long long full[STAGES], empty[STAGES];
};

__device__ inline unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

__device__ inline void init(unsigned long long *barrier, int count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(count)
                 : "memory");
}

__device__ inline void wait(unsigned long long *barrier, int parity) {
    asm volatile(
        "{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN; }"
        :
        : "r"(shared_address(barrier)), "r"(parity)
        : "memory");
}

__device__ inline void arrive(unsigned long long *barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

__device__ inline void load_tile(char *tile, const CUtensorMap *map, int byte, int line,
                                 unsigned long long *barrier) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%4], %5;"
                 "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];"
                 :
                 : "r"(shared_address(tile)), "l"(map), "r"(byte), "r"(line), "r"(shared_address(barrier)),
                   "n"(TILE * TILE_DEPTH)
                 : "memory");
}

// Sixteen lines by one step: the upper and the lower eight of its first half, and then of its second.
__device__ inline uint4 load_fragment(const char *tile, int first_line, int first_byte) {
    int lane = threadIdx.x % 32, line = first_line + lane % 16, byte = first_byte + lane / 16 * 16;
    uint4 words;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "r"(shared_address(tile + line * TILE_DEPTH + (byte ^ line % 8 * 16)))
                 : "memory");
    return words;
}

// What a warp holds of the output, and where.
template <typename Product>
struct WarpTile {
    int row, column; // Within the block's tile.
    typename Product::Sum sums[WARP_ROWS / 16][WARP_COLUMNS / 8][4];

    __device__ void add_step(const Product &product, const char *a, const char *b, int byte, int step) {
        uint4 right[WARP_COLUMNS / 16];
#pragma unroll
        for (int j = 0; j < WARP_COLUMNS / 16; j++)
            right[j] = load_fragment(b, column + 16 * j, byte);
#pragma unroll
        for (int i = 0; i < WARP_ROWS / 16; i++) {
            uint4 left = load_fragment(a, row + 16 * i, byte);
#pragma unroll
            for (int j = 0; j < WARP_COLUMNS / 8; j++) {
                const uint4 &both = right[j / 2];
                product.multiply(sums[i][j], left, j % 2 ? uint2{both.y, both.w} : uint2{both.x, both.z},
                                 blockIdx.y * TILE + row + 16 * i, blockIdx.x * TILE + column + 8 * j, step);
            }
        }
    }

    __device__ void store(const Product &product, int m, int n) const {
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int i = 0; i < WARP_ROWS / 8; i++) {
#pragma unroll
            for (int j = 0; j < WARP_COLUMNS / 8; j++) {
                int y = blockIdx.y * TILE + row + 8 * i + lane / 4;
                int x = blockIdx.x * TILE + column + 8 * j + lane % 4 * 2;
                if (y < m && x < n)
                    product.store(y * n + x, sums[i / 2][j][i % 2 * 2], sums[i / 2][j][i % 2 * 2 + 1]);
            }
        }
    }
};

__device__ inline void produce(Stages &stages, const CUtensorMap *a, const CUtensorMap *b, int depth) {
    for (int i = 0; i * TILE_DEPTH < depth; i++) {
        int stage = i % STAGES;
        wait(&stages.empty[stage], (i / STAGES + 1) % 2);
        load_tile(stages.a[stage], a, i * TILE_DEPTH, blockIdx.y * TILE, &stages.full[stage]);
        load_tile(stages.b[stage], b, i * TILE_DEPTH, blockIdx.x * TILE, &stages.full[stage]);
    }
}

template <typename Product>
__device__ void consume(Stages &stages, const Product &product, int m, int n, int depth) {
    int warp = threadIdx.x / 32, across = TILE / WARP_COLUMNS;
    WarpTile<Product> tile = {warp / across * WARP_ROWS, warp % across * WARP_COLUMNS};
    for (int i = 0; i * TILE_DEPTH < depth; i++) {
        int stage = i % STAGES;
        wait(&stages.full[stage], i / STAGES % 2);
#pragma unroll
        for (int byte = 0; byte < TILE_DEPTH; byte += STEP)
            if (i * TILE_DEPTH + byte < depth)
                tile.add_step(product, stages.a[stage], stages.b[stage], byte,
                              (i * TILE_DEPTH + byte) / STEP);
        __syncwarp();
        if (threadIdx.x % 32 == 0)
            arrive(&stages.empty[stage]);
    }
    tile.store(product, m, n);
}

template <typename Product>
__global__ void __launch_bounds__(32 * (CONSUMERS + 1))
    pipeline(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, Product product,
             int m, int n, int depth) {
    extern __shared__ char shared[];
    Stages &stages = *reinterpret_cast<Stages *>(shared + -shared_address(shared) % SWIZZLE_ALIGNMENT);
    if (threadIdx.x < STAGES) {
        init(&stages.full[threadIdx.x], 2);
        init(&stages.empty[threadIdx.x], CONSUMERS);
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncthreads();
    if (threadIdx.x < 32 * CONSUMERS)
        consume(stages, product, m, n, depth);
    else if (threadIdx.x == 32 * CONSUMERS)
        produce(stages, &a, &b, depth);
}

// What lies beyond the operand arrives as zeros.
inline CUtensorMap map_of(const void *operand, int lines, int depth) {
    cuuint64_t sizes[] = {cuuint64_t(depth), cuuint64_t(lines)}, strides[] = {cuuint64_t(depth)};
    cuuint32_t box[] = {TILE_DEPTH, TILE}, steps[] = {1, 1};
    CUtensorMap map;
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, const_cast<void *>(operand), sizes,
                           strides, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                           CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return map;
}

// `depth` is the bytes of one line of an operand.
template <typename Product>
void launch_pipeline(const void *a, const void *b, Product product, int m, int n, int depth) {
    constexpr int BYTES = sizeof(Stages) + SWIZZLE_ALIGNMENT;
    cudaFuncSetAttribute(pipeline<Product>, cudaFuncAttributeMaxDynamicSharedMemorySize, BYTES);
    dim3 grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    pipeline<<<grid, 32 * (CONSUMERS + 1), BYTES>>>(map_of(a, m, depth), map_of(b, n, depth), product, m, n,
                                                    depth);
}

// The scales that this lane gives a block-scaled instruction, which covers one `Word` of them for each line.
// Lines beyond the operand are never stored, so any scale will do for them.
template <typename Word>
struct Scales {
    const Word *words;
    int lines, steps;

    __device__ unsigned of_left(int first_line, int step) const {
        return of_right(first_line + threadIdx.x % 2 * 8, step);
    }

    __device__ unsigned of_right(int first_line, int step) const {
        return __ldg(&words[min(first_line + int(threadIdx.x % 32 / 4), lines - 1) * steps + step]);
    }
};
