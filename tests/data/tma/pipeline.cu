// One warp loads tiles through tensor maps, four multiply them, and the result leaves through a third map.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_fp16.h>

constexpr int TILE = 64, STAGES = 2, CONSUMERS = 4, TILE_BYTES = TILE * TILE * sizeof(half);

struct Storage {
    alignas(1024) char a[STAGES][TILE_BYTES], b[STAGES][TILE_BYTES], c[TILE_BYTES];
    unsigned long long full[STAGES], empty[STAGES];
};

__device__ unsigned address_of(const void *shared) {
    return __cvta_generic_to_shared(shared);
}

// Where the 128-byte swizzle puts an element.
__device__ int place_of(int row, int column) {
    return row * 128 + ((column * 2) ^ (row % 8 * 16));
}

__device__ void init(unsigned long long *barrier, int count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_of(barrier)), "r"(count) : "memory");
}

__device__ void wait(unsigned long long *barrier, int parity) {
    asm volatile(
        "{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN; }" ::"r"(
            address_of(barrier)),
        "r"(parity)
        : "memory");
}

__device__ void load(void *tile, const CUtensorMap *map, int column, int row, unsigned long long *barrier) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%4], %5;"
                 "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, "
                 "%3}], [%4];" ::"r"(address_of(tile)),
                 "l"(map), "r"(column), "r"(row), "r"(address_of(barrier)), "n"(TILE_BYTES)
                 : "memory");
}

// A warp takes 16 rows of the tile.
__device__ void multiply(float (&sums)[8][4], const char *a, const char *b, int warp, int lane) {
    for (int k = 0; k < TILE; k += 16) {
        unsigned left[4], right[4];
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(left[0]), "=r"(left[1]), "=r"(left[2]), "=r"(left[3])
                     : "r"(address_of(a + place_of(16 * warp + lane % 16, k + lane / 16 * 8)))
                     : "memory");
        for (int j = 0; j < 8; j++) {
            if (j % 2 == 0)
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(right[0]), "=r"(right[1]), "=r"(right[2]), "=r"(right[3])
                             : "r"(address_of(b + place_of(k + lane % 16, 8 * j + lane / 16 * 8)))
                             : "memory");
            asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
                "%9}, {%0, %1, %2, %3};"
                : "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
                : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(right[j % 2 * 2]),
                  "r"(right[j % 2 * 2 + 1]));
        }
    }
}

__global__ void matmul(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                       const __grid_constant__ CUtensorMap c, int k) {
    __shared__ Storage shared;
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, row = blockIdx.y * TILE, column = blockIdx.x * TILE;
    if (threadIdx.x < STAGES) {
        init(&shared.full[threadIdx.x], 2);
        init(&shared.empty[threadIdx.x], CONSUMERS);
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    __syncthreads();
    if (warp == CONSUMERS) {
        for (int i = 0; lane == 0 && i * TILE < k; i++) {
            wait(&shared.empty[i % STAGES], (i / STAGES + 1) % 2);
            load(shared.a[i % STAGES], &a, i * TILE, row, &shared.full[i % STAGES]);
            load(shared.b[i % STAGES], &b, column, i * TILE, &shared.full[i % STAGES]);
        }
        return;
    }
    float sums[8][4] = {};
    for (int i = 0; i * TILE < k; i++) {
        wait(&shared.full[i % STAGES], i / STAGES % 2);
        multiply(sums, shared.a[i % STAGES], shared.b[i % STAGES], warp, lane);
        if (lane == 0)
            asm volatile(
                "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_of(&shared.empty[i % STAGES]))
                : "memory");
    }
    for (int j = 0; j < 8; j++)
        for (int lower = 0; lower < 2; lower++)
            *(half2 *)(shared.c + place_of(16 * warp + lane / 4 + 8 * lower, 8 * j + lane % 4 * 2)) =
                __floats2half2_rn(sums[j][2 * lower], sums[j][2 * lower + 1]);
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("bar.sync 1, 128;" ::: "memory");
    if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&c),
                     "r"(column), "r"(row), "r"(address_of(shared.c))
                     : "memory");
        asm volatile("cp.async.bulk.commit_group;" ::: "memory");
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
}

static CUtensorMap map_of(const half *matrix, int rows, int columns) {
    void *encode;
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000, cudaEnableDefault);
    cuuint64_t sizes[] = {(cuuint64_t)columns, (cuuint64_t)rows}, strides[] = {columns * sizeof(half)};
    cuuint32_t box[] = {TILE, TILE}, steps[] = {1, 1};
    CUtensorMap map;
    CUresult result = ((PFN_cuTensorMapEncodeTiled_v12000)encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, (void *)matrix, sizes, strides, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result != CUDA_SUCCESS)
        exit(1);
    return map;
}

extern "C" void solve(const half *a, const half *b, half *c, int m, int n, int k) {
    dim3 grid((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    matmul<<<grid, 32 * (CONSUMERS + 1)>>>(map_of(a, m, k), map_of(b, k, n), map_of(c, m, n), k);
}
