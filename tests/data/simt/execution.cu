// Kernels that check their own results. A heading gives the outcome, the blocks, the threads and any flags; see
// tests/unit/simt_test.c for the buffers.
#include <assert.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
#include <stdarg.h>
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)
#define LANE (T % 32)
#define SHARED(pointer) (unsigned)__cvta_generic_to_shared(pointer)
constexpr unsigned FULL = 0xffffffff;

//// none 8 64
KERNEL(blocks_take_turns_on_the_sms) {
    unsigned sm, sms, warp, warps;
    asm("mov.u32 %0, %%smid; mov.u32 %1, %%nsmid;" : "=r"(sm), "=r"(sms));
    asm("mov.u32 %0, %%warpid; mov.u32 %1, %%nwarpid;" : "=r"(warp), "=r"(warps));
    assert(sms == 3 && sm == blockIdx.x % 3 && warp == T / 32 && warp < warps);
}

//// none 1 32
KERNEL(local_and_parameter_addresses_of_32_bits) {
    int near, far;
    const int *first, *again;
    asm("{ .local .align 4 .b8 array[8]; .reg .b32 at; .reg .b64 wide;"
        "mov.b32 at, array; st.local.b32 [at + 4], %2; ld.local.b32 %0, [array + 4];"
        "cvt.u64.u32 wide, at; cvta.local.u64 wide, wide; ld.b32 %1, [wide + 4]; }" : "=r"(near), "=r"(far) : "r"(T));
    asm("{ .reg .b32 at; .reg .b64 wide; mov.b32 at, local_and_parameter_addresses_of_32_bits_param_1;"
        "ld.param.b64 %0, [at]; cvt.u64.u32 wide, at; cvta.param.u64 wide, wide; ld.b64 %1, [wide]; }"
        : "=l"(first), "=l"(again));
    assert(near == T && far == T && first == out && again == out);
}

//// none 1 8
KERNEL(narrow_and_wide_accesses) {
    signed char *bytes = (signed char *)out;
    bytes[T] = -in[T];
    ((short *)out)[32 + T] = -in[T + 300];
    ((int4 *)out)[16 + T] = ((const int4 *)in)[T];
    __syncthreads();
    assert((long long)bytes[7 - T] == T - 7 && ((unsigned char *)out)[1] == 255);
    assert(((short *)out)[39 - T] == T - 307 && __ldg(in + T) == T && __ldcs(out + 64 + 3 * T) == 3 * T);
    long long a, b, c, d;
    asm("ld.global.L1::no_allocate.v4.b64 {%0, %1, %2, %3}, [%4];" : "=l"(a), "=l"(b), "=l"(c), "=l"(d) : "l"(in + 8 * T));
    assert((int)a == 8 * T && d >> 32 == 8 * T + 7);
}

__constant__ int primes[4] = {2, 3, 5, 7};
__device__ int counter = 40;
__device__ int *counter_pointer = &counter;

__noinline__ __device__ int read_anywhere(const int *pointer) {
    return *pointer + 1000 * __isShared(pointer) + 2000 * __isLocal(pointer);
}

//// none 1 32
KERNEL(generic_pointers_of_every_space) {
    __shared__ int tile[32];
    int own[4] = {in[1], in[2], in[3], in[4]};
    tile[T] = T;
    const int *pointers[] = {in + T, tile + T, own + in[2], primes + 3, counter_pointer};
    const int wanted[] = {T, 1000 + T, 2003, 7, 40};
    assert(read_anywhere(pointers[T % 5]) == wanted[T % 5]);
}

struct Triple {
    double a;
    char b;
    int c[5];
};

__noinline__ __device__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__noinline__ __device__ Triple doubled(Triple value, int index) {
    value.a *= 2;
    value.c[index] *= 2;
    return value;
}

__noinline__ __device__ int sum_on_stack(int n) {
    int *values, sum = 0;
    asm volatile("alloca.u64 %0, %1; cvta.local.u64 %0, %0;" : "=l"(values) : "l"(n * sizeof(int)));
    for (int i = 0; i < n; i++)
        values[i] = i;
    for (int i = 0; i < n; i++)
        sum += read_anywhere(values + i) - 2000;
    return sum;
}

//// none 1 40
KERNEL(calls) {
    const int sequence[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34};
    assert(fibonacci(T % 10) == sequence[T % 10]);
    Triple result = doubled({1.5 * T, 'x', {1, 2, 3, 4, 5}}, T % 5);
    assert(result.a == 3 * T && result.b == 'x' && result.c[T % 5] == 2 * (T % 5 + 1));
    int (*volatile function)(int) = T % 2 ? fibonacci : sum_on_stack;
    assert(function(T % 10) == (T % 2 ? sequence[T % 10] : T % 10 * (T % 10 - 1) / 2));
    assert(__activemask() == (T < 32 ? FULL : 0xff));
}

__noinline__ __device__ double add_all(int count, ...) {
    va_list terms;
    va_start(terms, count);
    double sum = va_arg(terms, int);
    for (int i = 1; i < count; i++)
        sum += va_arg(terms, double);
    va_end(terms);
    return sum;
}

//// none 1 32
KERNEL(variadic_call) {
    assert(add_all(3, T, 0.5, 2.0 * T) == 3 * T + 0.5 && add_all(1, 7) == 7);
}

//// none 1 32
KERNEL(indexed_branch) {
    int result;
    asm("{ ts: .branchtargets A, B, C; brx.idx %1, ts; A: mov.u32 %0, 10; bra END; B: mov.u32 %0, 20; bra END;"
        "C: mov.u32 %0, 30; END: }" : "=r"(result) : "r"(T % 3));
    assert(result == 10 * (T % 3 + 1) && __activemask() == FULL);
}

//// none 1 32
KERNEL(lanes_meet_again_after_a_path_placed_last) {
    unsigned mask;
    asm volatile("{ .reg .pred p; setp.lt.u32 p, %1, 5; @p bra RARE; JOIN: activemask.b32 %0; bra END;"
                 "RARE: bra JOIN; END: }" : "=r"(mask) : "r"(T));
    assert(mask == FULL);
    for (int i = 0; i < in[T]; i++)
        if (in[i + T] == 40)
            break;
    assert(__activemask() == FULL);
}

//// none 1 64
KERNEL(shuffles_votes_and_matches) {
    assert(__shfl_sync(FULL, T, 3, 8) == T / 8 * 8 + 3 && __shfl_xor_sync(FULL, T, 5) == (T ^ 5));
    assert(__shfl_up_sync(FULL, T, 2, 16) == (T % 16 < 2 ? T : T - 2));
    assert(__shfl_down_sync(FULL, 0.5 * T, 30) == 0.5 * (LANE < 2 ? T + 30 : T));
    assert(__ballot_sync(FULL, T % 4 == 0) == 0x11111111 && __any_sync(FULL, LANE == 9) && !__all_sync(FULL, LANE));
    assert(__match_any_sync(FULL, T / 4) == 0xfu << (LANE / 4 * 4));
    assert(__reduce_min_sync(FULL, 5 - LANE) == -26 && __reduce_max_sync(FULL, 5u - LANE) == FULL);
    assert(__reduce_add_sync(0xffu << (LANE / 8 * 8), LANE) == LANE / 8 * 64 + 28);
    int same, elected;
    assert(__match_all_sync(FULL, T / 32, &same) == FULL && same);
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(elected));
    assert(__popc(__ballot_sync(FULL, elected)) == 1);
}

//// none 1 32
KERNEL(lanes_exchange_at_different_instructions) {
    int other;
    if (T < 16)
        asm volatile("shfl.sync.bfly.b32 %0, %1, 16, 31, -1; // low" : "=r"(other) : "r"(T));
    else
        asm volatile("shfl.sync.bfly.b32 %0, %1, 16, 31, -1; // high" : "=r"(other) : "r"(100 + T));
    assert(other == (T < 16 ? 116 + T : T - 16));
}

//// none 1 100
KERNEL(barriers_count_living_threads) {
    if (T >= 70)
        return;
    assert(__syncthreads_count(T % 2) == 35 && __syncthreads_or(T == 69) && !__syncthreads_and(T));
}

//// none 1 96
KERNEL(named_barrier_hands_data_over) {
    __shared__ int message[32];
    if (T >= 64) {
        message[LANE] = T;
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (T < 32) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        assert(message[T] == 64 + T);
    }
}

//// none 1 64
KERNEL(atomics) {
    atomicAdd(zeros, T);
    atomicMin(zeros + 1, -T);
    atomicMax((unsigned *)zeros + 2, -T);
    atomicInc((unsigned *)zeros + 3, 9);
    atomicDec((unsigned *)zeros + 4, 9);
    atomicOr((unsigned long long *)zeros + 3, 1ull << T);
    atomicAdd((float *)zeros + 8, 0.5f);
    atomicAdd((double *)zeros + 5, 0.25);
    atomicAdd((half2 *)zeros + 12, __floats2half2_rn(1, 2));
    atomicAdd((nv_bfloat16 *)zeros + 27, __float2bfloat16(1));
    atomicAdd((float2 *)zeros + 7, make_float2(1, 3));
    assert(__syncthreads_count(atomicCAS(zeros + 16, 0, T + 1) == 0) == 1);
    assert(zeros[0] == 2016 && zeros[1] == -63 && zeros[2] == -1 && zeros[3] == 4 && zeros[4] == 6 && zeros[7] == -1);
    assert(((float *)zeros)[8] == 32 && ((double *)zeros)[5] == 16 && __high2float(((half2 *)zeros)[12]) == 128);
    assert(__bfloat162float(((nv_bfloat16 *)zeros)[27]) == 64 && ((float *)zeros)[15] == 192);
}

//// none 3 40
KERNEL(every_lane_takes_a_lock) {
    while (atomicCAS(zeros, 0, 1) != 0) {
    }
    __threadfence();
    int before = zeros[1]++;
    __threadfence();
    atomicExch(zeros, 0);
    assert(atomicAdd(zeros + 2 + before, 1) == 0);
}

//// none 40 64
KERNEL(software_grid_barrier) {
    out[blockIdx.x * 64 + T] = blockIdx.x;
    __syncthreads();
    if (T == 0) {
        __threadfence();
        atomicAdd(zeros, 1);
        while (*(volatile int *)zeros < gridDim.x)
            __nanosleep(20);
        __threadfence();
    }
    __syncthreads();
    assert(out[(blockIdx.x + 1) % 40 * 64 + T] == (blockIdx.x + 1) % 40);
}

//// timeout 40 32 resident=8
KERNEL(grid_barrier_of_more_blocks_than_fit) {
    if (T == 0) {
        atomicAdd(zeros, 1);
        while (atomicAdd(zeros, 0) < gridDim.x) { // <-
        }
    }
}

//// timeout 500 32 sampled resident=100
KERNEL(sample_of_a_grid_barrier_that_does_not_fit) {
    if (T == 0) {
        atomicAdd(zeros, 1);
        while (atomicAdd(zeros, 0) < gridDim.x) { // <-
        }
    }
}

//// none 500 1 sampled resident=100
KERNEL(rehearsal_leaves_no_trace) {
    if (blockIdx.x == 0)
        assert(atomicAdd(zeros + 1, 1) == 0);
    while (*(volatile int *)zeros != 0) {
    }
}

//// none 500 32 sampled
KERNEL(sample_waits_for_blocks_that_did_not_run) {
    volatile int *flags = zeros;
    while (blockIdx.x > 0 && flags[blockIdx.x - 1] == 0) {
    }
    flags[blockIdx.x] = 1;
}

//// none 500 32 sampled
KERNEL(sample_proves_nothing_of_unwritten_memory) {
    zeros[out[blockIdx.x] + T] = blockIdx.x;
}

//// none 1 64
KERNEL(warp_waits_for_a_later_warp) {
    __shared__ volatile int flag;
    __shared__ int message;
    flag = 0;
    __syncthreads();
    if (T == 63) {
        message = 7;
        __threadfence_block();
        flag = 1;
    } else if (T < 32) {
        while (flag == 0) {
        }
        __threadfence_block();
        assert(message == 7);
    }
}

//// timeout 1 64
KERNEL(loop_that_changes_nothing) {
    for (int step = in[64]; step >= 0; step >>= 1) { // <-
        zeros[T] = step;
        __syncthreads();
    }
}

//// out_of_steps 1 32
KERNEL(loop_that_keeps_changing) {
    for (long long i = 0; i != in[0] - 1; i++)
        ((volatile int *)out)[T] = i;
}

//// none 2 32
KERNEL(short_wait_on_the_clock) {
    for (long long start = clock64(); clock64() - start < 100000000;) {
    }
}

//// timeout 2 32
KERNEL(long_wait_on_the_clock) {
    for (long long start = clock64(); clock64() - start < 70000000000;) {
    }
}

//// none 1 64
KERNEL(asynchronous_copies_in_two_stages) {
    __shared__ alignas(16) int tiles[2][256];
    for (int stage = 0; stage < 2; stage++) {
        int first = 745 * stage / 4 * 4 + 4 * T, bytes = stage == 1 && T == 63 ? 8 : 16;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.commit_group;" ::"r"(SHARED(&tiles[stage][4 * T])),
                     "l"(in + first), "r"(bytes) : "memory");
    }
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    assert(tiles[0][255 - T] == 255 - T);
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
    assert(tiles[1][255 - T] == (T < 2 ? 0 : 999 - T));
}

//// none 1 64
KERNEL(bulk_copy_with_an_mbarrier) {
    __shared__ alignas(16) int tile[256];
    __shared__ unsigned long long barrier;
    if (T == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(SHARED(&barrier)) : "memory");
    __syncthreads();
    if (T == 40)
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;"
                     "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%1], [%2], 1024, [%0];" ::"r"(SHARED(&barrier)),
                     "r"(SHARED(tile)), "l"(in) : "memory");
    asm volatile("{ .reg .pred p; WAIT: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra WAIT; }" ::"r"(SHARED(&barrier))
                 : "memory");
    assert(tile[4 * T + 1] == 4 * T + 1);
}

//// none 1 32
KERNEL(matrices_of_eight_by_eight) {
    __shared__ alignas(16) short rows[16][8], copy[16][8];
    for (int i = T; i < 128; i += 32)
        rows[i / 8][i % 8] = i;
    __syncwarp();
    unsigned a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "r"(SHARED(rows[T % 16])) : "memory");
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(c), "=r"(d) : "r"(SHARED(rows[T % 16])) : "memory");
    assert(a == (2 * T | (2 * T + 1) << 16) && b == a + 0x400040);
    assert(c == (T % 4 * 16 + T / 4) * 0x10001 + 0x80000 && d == c + 0x400040);
    asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1, %2};" ::"r"(SHARED(copy[T % 16])), "r"(a), "r"(b) : "memory");
    __syncwarp();
    assert(copy[8 + T % 8][T / 8] == 64 + T / 8 * 8 + T % 8);
}

//// none 1 32
KERNEL(matrices_of_bytes) {
    __shared__ alignas(16) unsigned char rows[16][16], copy[8][16];
    for (int i = T; i < 256; i += 32)
        rows[i / 16][i % 16] = i;
    __syncwarp();
    unsigned address = SHARED(rows[T % 16]), left, right, nibbles, sixes;
    asm volatile("ldmatrix.sync.aligned.m16n16.x1.trans.shared.b8 {%0, %1}, [%2];" : "=r"(left), "=r"(right) : "r"(address) : "memory");
    assert(left == (T % 4 * 64 + T / 4) * 0x01010101u + 0x30201000 && right == left + 0x08080808);
    asm volatile("ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b4x16_p64 {%0}, [%1];" : "=r"(nibbles) : "r"(address) : "memory");
    assert(nibbles == T / 4 * 0x01000100 + T % 4 * 0x20002 + 0x10000);
    asm volatile("ldmatrix.sync.aligned.m8n16.x1.shared.b8x16.b6x16_p32 {%0}, [%1];" : "=r"(sixes) : "r"(address) : "memory");
    unsigned packed = (T / 4 * 16 + T % 4 * 3) * 0x010101 + 0x020100;
    assert(sixes == ((packed & 63) | (packed >> 6 & 63) << 8 | (packed >> 12 & 63) << 16 | (packed >> 18) << 24));
    asm volatile("stmatrix.sync.aligned.m16n8.x1.trans.shared.b8 [%0], {%1};" ::"r"(SHARED(copy[T % 8])), "r"(4 * T * 0x01010101 + 0x03020100) : "memory");
    __syncwarp();
    assert(copy[T % 8][T / 8] == T / 8 * 16 + T % 8 / 2 * 4 + T % 2 && copy[T % 8][8 + T / 8] == copy[T % 8][T / 8] + 2);
}

//// none 1 32
KERNEL(wmma_with_rows_of_garbage_that_are_not_used) {
    using namespace nvcuda::wmma;
    __shared__ alignas(32) half left[16][24], right[16][16];
    __shared__ alignas(32) float product[16][20];
    for (int i = T; i < 256; i += 32) {
        if (i < 160)
            left[i / 16][i % 16] = i % 7;
        right[i / 16][i % 16] = i % 5;
    }
    __syncwarp();
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> c;
    fill_fragment(c, 1);
    load_matrix_sync(a, left[0], 24);
    load_matrix_sync(b, right[0], 16);
    mma_sync(c, a, b, c);
    store_matrix_sync(product[0], c, 20, mem_row_major);
    __syncwarp();
    for (int i = T; i < 160; i += 32) {
        int sum = 1;
        for (int k = 0; k < 16; k++)
            sum += (i / 16 * 16 + k) % 7 * ((i % 16 * 16 + k) % 5);
        assert(product[i / 16][i % 16] == sum);
    }
}

//// none 1 4
KERNEL(heap_and_printf) {
    int *own = (int *)malloc(sizeof(int) * (T + 1));
    own[T] = T;
    printf("%d\n", own[T]);
    assert(read_anywhere(own + T) == T);
    if (T % 2)
        free(own);
}

//// kernel_trap 1 32
KERNEL(failed_assertion) {
    assert(in[T] < 31); // <-
}

//// none 1 32
KERNEL(unknown_instruction_that_is_not_reached) {
    if (in[T] < 0)
        asm volatile("mov.u32 %0, %%pm0;" : "=r"(out[T]));
}

//// no_engine_for_instruction 1 32
KERNEL(unknown_instruction) {
    asm volatile("mov.u32 %0, %%pm0;" : "=r"(out[T])); // <-
}

//// service_limit 1 1
KERNEL(recursion_without_end) {
    out[0] = fibonacci(in[999] * 1000);
}
