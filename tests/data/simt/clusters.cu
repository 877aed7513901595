// Blocks that share their shared memory.
#include <assert.h>
#include <cooperative_groups.h>

#include <cuda/ptx>

#define KERNEL(name) extern "C" __global__ void __cluster_dims__(4, 1, 1) name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)
#define SHARED(pointer) (unsigned)__cvta_generic_to_shared(pointer)
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")
namespace cg = cooperative_groups;

enum Slip { NONE, BLOCK_BARRIER, NO_LAST_BARRIER, RELAXED };

template <Slip slip>
__device__ void read_from(int step, int *out) {
    __shared__ int tile[64];
    cg::cluster_group cluster = cg::this_cluster();
    int rank = cluster.block_rank(), other = (rank + step) % 4;
    assert(rank == blockIdx.x % 4 && cluster.num_blocks() == 4 && cg::this_grid().cluster_rank() == blockIdx.x / 4);
    cluster.sync();
    tile[T] = 64 * blockIdx.x + T;
    if (slip == BLOCK_BARRIER)
        __syncthreads();
    else if (slip == RELAXED)
        ASM("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::);
    else
        cluster.sync();
    const int *remote = cluster.map_shared_rank(tile, other);
    if (slip != NO_LAST_BARRIER || rank == 3)
        assert(remote[63 - T] == 64 * (blockIdx.x - rank + other) + 63 - T && cluster.query_shared_rank(remote) == other);
    if (slip != NO_LAST_BARRIER)
        cluster.sync();
}

//// none 12 64
KERNEL(blocks_read_their_neighbours) { read_from<NONE>(1, out); }
//// none 400 64 sampled
KERNEL(sample_takes_whole_clusters) { read_from<NONE>(3, out); }
//// race 4 64
KERNEL(barrier_of_the_block_is_not_enough) { read_from<BLOCK_BARRIER>(3, out); }
//// race 4 64
KERNEL(relaxed_arrival_is_not_enough) { read_from<RELAXED>(1, out); }
//// race 4 64
KERNEL(block_may_end_while_it_is_read) { read_from<NO_LAST_BARRIER>(1, out); }

//// race 4 32
KERNEL(block_may_not_have_started) {
    __shared__ int value;
    *cg::this_cluster().map_shared_rank(&value, 0) = 1; // <-
    cg::this_cluster().sync();
    out[blockIdx.x] = value;
}

//// out_of_bounds 4 1
KERNEL(rank_is_outside_the_cluster) {
    __shared__ int value;
    cg::this_cluster().sync();
    *cg::this_cluster().map_shared_rank(&value, in[4]) = 1; // <-
    cg::this_cluster().sync();
}

//// none 8 64
KERNEL(histogram_is_spread_over_the_cluster) {
    extern __shared__ int bins[];
    cg::cluster_group cluster = cg::this_cluster();
    bins[T] = 0;
    cluster.sync();
    for (int i = T; i < 512; i += 64)
        atomicAdd(cluster.map_shared_rank(bins, in[i] % 4) + in[i] / 4 % 64, 1);
    cluster.sync();
    assert(bins[T] == 8);
}

//// none 4 64
KERNEL(exited_threads_are_not_awaited) {
    if (T < 40 && blockIdx.x != 3)
        ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::);
}

//// timeout 4 64
KERNEL(one_block_never_arrives) {
    while (blockIdx.x == 2 && *(volatile int *)zeros == 0) {
    }
    cg::this_cluster().sync();
}

__device__ unsigned in_rank(const void *pointer, int rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(SHARED(pointer)), "r"(rank));
    return address;
}

__device__ void wait_at(unsigned long long *barrier, int parity) {
    ASM("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%0], %1; @!p bra AGAIN; }" ::"r"(SHARED(barrier)), "r"(parity));
}

// Rank 0 loads each tile into all four blocks, once `readers` of them have freed the last.
template <int readers>
__device__ void multicast(const int *in, int *out) {
    __shared__ alignas(16) int tile[32];
    __shared__ unsigned long long full, empty;
    int rank = blockIdx.x % 4;
    if (T == 0)
        ASM("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], %2; fence.mbarrier_init.release.cluster;" ::"r"(SHARED(&full)),
            "r"(SHARED(&empty)), "n"(readers));
    ASM("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::);
    for (int i = 0; i < 5; i++) {
        if (T == 0)
            ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(SHARED(&full)));
        if (T == 0 && rank == 0) {
            wait_at(&empty, (i + 1) % 2);
            ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], %3;" ::"r"(SHARED(tile)),
                "l"(in + 32 * i), "r"(SHARED(&full)), "h"((short)15));
        }
        wait_at(&full, i % 2);
        assert(tile[T] == 32 * i + T);
        __syncwarp();
        if (T == 0 && rank >= 4 - readers)
            ASM("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(in_rank(&empty, 0)));
    }
    cg::this_cluster().sync();
}

//// none 8 32
KERNEL(multicast_pipeline) { multicast<4>(in, out); }
//// race 4 32
KERNEL(multicast_awaits_too_few_readers) { multicast<2>(in, out); }

//// none 4 32
KERNEL(blocks_send_to_the_next) {
    __shared__ alignas(16) int own[32], copied[32], stored[32];
    __shared__ unsigned long long barrier;
    int next = (blockIdx.x + 1) % 4, previous = (blockIdx.x + 3) % 4;
    own[T] = 32 * blockIdx.x + T;
    if (T == 0)
        ASM("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" ::"r"(SHARED(&barrier)));
    ASM("fence.proxy.async;" ::);
    cg::this_cluster().sync();
    ASM("st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2];" ::"r"(in_rank(stored + T, next)), "r"(own[T]),
        "r"(in_rank(&barrier, next)));
    if (T == 0)
        ASM("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];" ::"r"(in_rank(copied, next)),
            "r"(SHARED(own)), "r"(in_rank(&barrier, next)));
    wait_at(&barrier, 0);
    assert(copied[T] == 32 * previous + T && stored[31 - T] == 32 * previous + 31 - T);
    cg::this_cluster().sync();
}

// No tile may be done twice, and fewer blocks run than were launched.
//// none 28 32 stealing
KERNEL(clusters_take_over_the_work_of_others) {
    namespace ptx = cuda::ptx;
    __shared__ uint4 answer;
    __shared__ uint64_t barrier;
    int rank = blockIdx.x % 4, tile = blockIdx.x;
    if (T == 0)
        ptx::mbarrier_init(&barrier, 1);
    for (int parity = 0;; parity ^= 1) {
        assert(atomicAdd(zeros + 32 * tile + T, 1) == 0);
        if (T == 0)
            ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, sizeof answer);
        cg::this_cluster().sync();
        if (rank == 0 && T == 0)
            ASM("clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [%0], [%1];"
                ::"r"(SHARED(&answer)), "r"(SHARED(&barrier)));
        while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &barrier, parity)) {
        }
        int first;
        ASM("{ .reg .b128 whole; ld.shared.b128 whole, [%1]; clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {%0, _, _, _}, whole; }"
            : "=r"(first) : "r"(SHARED(&answer)));
        if (!ptx::clusterlaunchcontrol_query_cancel_is_canceled(answer))
            break;
        assert(first == ptx::clusterlaunchcontrol_query_cancel_get_first_ctaid_x<int>(answer));
        tile = first + rank;
    }
    cg::this_cluster().sync();
}
