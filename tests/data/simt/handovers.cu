// Data that threads hand over through flags, locks, named barriers and bulk copies. Each pattern is a template,
// with a kernel that is right and one for each way to get it wrong.
#include <assert.h>

#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)
#define SHARED(pointer) (unsigned)__cvta_generic_to_shared(pointer)
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")

enum Slip { NONE, NO_RELEASE, NARROW_RELEASE, NO_ACQUIRE, NARROW_ACQUIRE, EARLY_FLAG, WRONG_FLAG, NO_WAIT, NO_BARRIER,
            READ_ONLY, PLAIN_FLAG, NO_PROXY_FENCE, NO_LAST_WAIT };

__device__ void fence(Slip slip, Slip missing, Slip narrow) {
    if (slip == narrow)
        __threadfence_block();
    else if (slip != missing)
        __threadfence();
}

template <Slip slip, class Part = int>
__device__ void last_block_reduces(int *out, int *count) {
    __shared__ bool is_last;
    if (T == 0) {
        if (slip != EARLY_FLAG)
            out[1 + blockIdx.x] = blockIdx.x + 1;
        fence(slip, NO_RELEASE, NARROW_RELEASE);
        int ticket = atomicAdd(count, 1);
        if (slip == EARLY_FLAG)
            out[1 + blockIdx.x] = blockIdx.x + 1;
        is_last = (slip == NO_WAIT ? blockIdx.x : ticket) == gridDim.x - 1;
    }
    __syncthreads();
    if (!is_last)
        return;
    fence(slip, NO_ACQUIRE, NARROW_ACQUIRE);
    int sum = 0;
    for (int i = T; i < gridDim.x; i += 32)
        sum += slip == READ_ONLY ? __ldg(out + 1 + i) : ((Part *)out)[1 + i];
    sum = __reduce_add_sync(~0u, sum);
    if (T == 0) {
        out[0] = sum;
        *count = 0;
    }
    assert(sum == gridDim.x * (gridDim.x + 1) / 2);
}

//// none 1200 32
KERNEL(last_block) { last_block_reduces<NONE>(out, zeros); }
//// race 8 32
KERNEL(last_block_without_a_release) { last_block_reduces<NO_RELEASE, volatile int>(out, zeros); }
//// race 8 32
KERNEL(last_block_with_a_narrow_release) { last_block_reduces<NARROW_RELEASE>(out, zeros); }
//// undefined_behaviour 8 32
KERNEL(last_block_without_an_acquire) { last_block_reduces<NO_ACQUIRE>(out, zeros); }
//// undefined_behaviour 8 32
KERNEL(last_block_with_a_narrow_acquire) { last_block_reduces<NARROW_ACQUIRE>(out, zeros); }
//// none 8 32
KERNEL(last_block_reads_volatile_parts) { last_block_reduces<NO_ACQUIRE, volatile int>(out, zeros); }
//// race 8 32
KERNEL(last_block_counts_before_it_writes) { last_block_reduces<EARLY_FLAG>(out, zeros); }
//// race 8 32
KERNEL(highest_block_is_taken_for_the_last) { last_block_reduces<NO_WAIT, volatile int>(out, zeros); }
//// race 8 32
KERNEL(last_block_reads_through_the_read_only_cache) { last_block_reduces<READ_ONLY>(out, zeros); }

template <Slip slip>
__device__ void look_back(int *out, int *flags, int tile) {
    int before = 0;
    if (tile > 0) {
        while (((volatile int *)flags)[slip == WRONG_FLAG ? 0 : tile - 1] == 0) {
        }
        __threadfence();
        before = out[32 * (tile - 1) + 31];
    }
    out[32 * tile + T] = before + T + 1;
    __threadfence();
    if (slip != NO_BARRIER)
        __syncthreads();
    if (T == 0 && slip == PLAIN_FLAG)
        flags[tile] = 1;
    else if (T == 0)
        ((volatile int *)flags)[tile] = 1;
}

//// none 8 32
KERNEL(blocks_look_back_in_any_order) { look_back<NONE>(out, zeros, gridDim.x - 1 - blockIdx.x); }
//// race 8 32
KERNEL(blocks_wait_on_the_wrong_flag) { look_back<WRONG_FLAG>(out, zeros, blockIdx.x); }
//// race 8 32
KERNEL(one_lane_signals_for_its_warp) { look_back<NO_BARRIER>(out, zeros, blockIdx.x); }
//// undefined_behaviour 8 32
KERNEL(flag_is_a_plain_store) { look_back<PLAIN_FLAG>(out, zeros, blockIdx.x); }

//// none 4 32
KERNEL(one_lane_takes_the_ticket_and_shuffles_it) {
    out[32 * blockIdx.x + T] = 1;
    __threadfence();
    __syncwarp();
    int ticket = __shfl_sync(~0u, T == 0 ? atomicAdd(zeros, 1) : 0, 0);
    __threadfence();
    if (ticket == gridDim.x - 1)
        out[200 + T] = out[T] + out[32 + T] + out[64 + T];
}

//// none 6 64
KERNEL(grid_barrier_is_used_again) {
    volatile int *generation = zeros + 1;
    for (int round = 0; round < 4; round++) {
        out[round % 2 * 384 + blockIdx.x * 64 + T] = round;
        __syncthreads();
        if (T == 0) {
            int old = *generation;
            __threadfence();
            if (atomicAdd(zeros, 1) == gridDim.x - 1) {
                *zeros = 0;
                __threadfence();
                *generation = old + 1;
            }
            while (*generation == old) {
            }
            __threadfence();
        }
        __syncthreads();
        assert(out[round % 2 * 384 + (blockIdx.x + 1) % 6 * 64 + T] == round);
    }
}

// The first block slips, and runs first: the lock could as well have been taken the other way round.
template <Slip slip>
__device__ void add_under_a_lock(int *lock, volatile int *sum) {
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    fence(blockIdx.x == 0 ? slip : NONE, NO_ACQUIRE, NARROW_ACQUIRE);
    *sum += 1;
    fence(slip, NO_RELEASE, NARROW_RELEASE);
    if (slip == PLAIN_FLAG)
        *lock = 0;
    else
        atomicExch(lock, 0);
}

//// none 3 3
KERNEL(lock) { add_under_a_lock<NONE>(zeros, zeros + 1); }
//// none 1 40
KERNEL(lock_within_a_block) { add_under_a_lock<NARROW_ACQUIRE>(zeros, zeros + 1); }
//// race 2 1
KERNEL(lock_with_a_narrow_acquire) { add_under_a_lock<NARROW_ACQUIRE>(zeros, zeros + 1); }
//// race 2 1
KERNEL(lock_without_a_release) { add_under_a_lock<NO_RELEASE>(zeros, zeros + 1); }
//// undefined_behaviour 2 1
KERNEL(lock_is_given_back_by_a_plain_store) { add_under_a_lock<PLAIN_FLAG>(zeros, zeros + 1); }

//// race 2 1
KERNEL(blocks_add_to_a_volatile) {
    *(volatile int *)zeros += 1; // <-
}

//// race 2 1
KERNEL(blocks_use_atomics_of_their_own_scope) {
    atomicAdd_block(zeros, 1); // <-
}

//// race 2 32
KERNEL(one_block_clears_beside_a_fence) {
    if (blockIdx.x == 0 && T == 0)
        *(volatile int *)zeros = 0;
    __threadfence();
    __syncthreads();
    atomicAdd(zeros, 1); // <-
}

//// race 3 1
KERNEL(highest_block_finishes_a_sum_of_atomics) {
    atomicAdd(zeros, 1);
    if (blockIdx.x == gridDim.x - 1)
        out[0] = *zeros; // <-
}

//// kernel_trap 7 1
KERNEL(ticket_is_taken_for_the_block_index) {
    assert(atomicAdd(zeros, 1) == blockIdx.x); // <-
}

//// kernel_trap 6 64
KERNEL(ticket_is_taken_for_the_warp_index) {
    assert(T % 32 != 0 || atomicAdd(zeros + blockIdx.x, 1) == T / 32); // <-
}

//// race 6 1
KERNEL(flag_is_read_and_not_waited_for) {
    int seen = 0;
    if (blockIdx.x > 0)
        ASM("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(zeros + blockIdx.x - 1));
    zeros[101 + blockIdx.x] = zeros[100 + blockIdx.x] + 1;
    ASM("st.release.gpu.s32 [%0], 1;" ::"l"(zeros + blockIdx.x));
}

//// none 3 32
KERNEL(threads_stop_early_on_a_volatile_flag) {
    volatile int *found = zeros;
    if (*found == 0 && in[blockIdx.x * 32 + T] % 7 == 6)
        *found = 1;
}

//// none 1 128
KERNEL(pairs_of_warps_have_their_own_barriers) {
    __shared__ int tile[128];
    tile[T] = T;
    ASM("bar.sync %0, 64;" ::"r"(1 + T / 64));
    out[T] = tile[T ^ 32];
}

//// race 1 128
KERNEL(pairs_of_warps_share_a_barrier) {
    ASM("bar.sync 1, 64;" ::); // <-
}

//// race 1 128
KERNEL(named_barrier_orders_only_those_at_it) {
    __shared__ int tile[128];
    tile[T] = T;
    ASM("bar.sync %0, 64;" ::"r"(1 + T / 64));
    out[T] = T >= 64 ? tile[T - 64] : 0; // <-
}

__device__ void wait_at(unsigned long long *barrier, int parity) {
    ASM("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra AGAIN; }" ::"r"(SHARED(barrier)), "r"(parity));
}

// Warp 0 loads tiles, and the others use them. With WRONG_FLAG it waits for only one of those.
template <Slip slip>
__device__ void load_in_a_pipeline(const int *in, int *out) {
    __shared__ alignas(16) int tiles[2][64];
    __shared__ unsigned long long full[2], empty[2];
    if (T < 2) {
        ASM("mbarrier.init.shared.b64 [%0], 1;" ::"r"(SHARED(full + T)));
        ASM("mbarrier.init.shared.b64 [%0], %1;" ::"r"(SHARED(empty + T)), "r"(slip == WRONG_FLAG ? 1 : 2));
    }
    if (slip != NO_BARRIER)
        __syncthreads();
    for (int i = 0; i < 12; i++) {
        int stage = i % 2, parity = i / 2 % 2;
        if (T == 0) {
            wait_at(empty + stage, parity ^ 1);
            ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;"
                "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%1], [%2], 256, [%0];" ::"r"(SHARED(full + stage)),
                "r"(SHARED(tiles[stage])), "l"(in + 64 * i));
        } else if (T >= 32) {
            if (slip != NO_WAIT || i != 1)
                wait_at(full + stage, parity);
            out[64 * i + T - 32] = tiles[stage][0] + tiles[stage][T - 32];
            if (slip != NO_RELEASE)
                __syncwarp();
            if (T % 32 == 0 && (slip != WRONG_FLAG || T == 64))
                ASM("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(SHARED(empty + stage)));
        }
    }
}

//// none 1 96
KERNEL(pipeline) { load_in_a_pipeline<NONE>(in, out); }
//// race 1 96
KERNEL(pipeline_uses_its_mbarriers_too_early) { load_in_a_pipeline<NO_BARRIER>(in, out); }
//// race 1 96
KERNEL(pipeline_skips_a_wait) { load_in_a_pipeline<NO_WAIT>(in, out); }
//// race 1 96
KERNEL(pipeline_frees_a_stage_for_other_lanes) { load_in_a_pipeline<NO_RELEASE>(in, out); }
//// race 1 96
KERNEL(pipeline_waits_for_one_consumer_of_two) { load_in_a_pipeline<WRONG_FLAG>(in, out); }

template <Slip slip>
__device__ void store_in_bulk(int *out) {
    __shared__ alignas(16) int tile[64];
    for (int i = 0; i < 3; i++) {
        tile[T] = 64 * i + T;
        if (slip != NO_PROXY_FENCE)
            ASM("fence.proxy.async.shared::cta;" ::);
        __syncthreads();
        if (T == 0) {
            ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(
                    out + 64 * (3 * blockIdx.x + i)), "r"(SHARED(tile)));
            if (slip != NO_WAIT && (slip != NO_LAST_WAIT || i < 2))
                ASM("cp.async.bulk.wait_group.read 0;" ::);
        }
        if (slip != NO_BARRIER)
            __syncthreads();
    }
    if (T == 0 && slip != NO_ACQUIRE && slip != NO_LAST_WAIT)
        ASM("cp.async.bulk.wait_group 0;" ::);
    __syncthreads();
    if (slip != NO_LAST_WAIT)
        assert(out[192 * blockIdx.x + 128 + T] == 128 + T);
}

//// none 2 64
KERNEL(bulk_store) { store_in_bulk<NONE>(out); }
//// race 1 64
KERNEL(bulk_store_without_a_proxy_fence) { store_in_bulk<NO_PROXY_FENCE>(out); }
//// race 1 64
KERNEL(bulk_store_is_not_awaited) { store_in_bulk<NO_WAIT>(out); }
//// race 1 64
KERNEL(bulk_store_is_awaited_by_one_thread) { store_in_bulk<NO_BARRIER>(out); }
//// race 1 64
KERNEL(bulk_store_is_read_when_only_its_source_is_free) { store_in_bulk<NO_ACQUIRE>(out); }
//// undefined_behaviour 1 64
KERNEL(bulk_store_outlives_its_block) { store_in_bulk<NO_LAST_WAIT>(out); }
