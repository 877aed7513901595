// Each hazard beside correct code that looks like it. The finding must be at the line that ends in an arrow.
#include <assert.h>

#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)
#define SHARED(pointer) (unsigned)__cvta_generic_to_shared(pointer)
constexpr unsigned FULL = 0xffffffff;

//// none 1 1
KERNEL(last_byte) {
    out[0] = ((const char *)in)[3999];
}

//// out_of_bounds 1 1
KERNEL(one_byte_past_the_end) {
    out[0] = ((const char *)in)[4000]; // <-
}

//// out_of_bounds 1 32
KERNEL(before_the_start) {
    out[T - 1] = 0; // <-
}

//// out_of_bounds 1 33
KERNEL(into_the_next_shared_array) {
    __shared__ int first[32], second[64];
    second[T] = T;
    first[T] = T; // <-
    __syncthreads();
    out[T] = first[in[0]] + second[in[0]];
}

//// out_of_bounds 1 65
KERNEL(past_dynamic_shared_memory) {
    extern __shared__ int dynamic[];
    out[T] = dynamic[T]; // <-
}

//// out_of_bounds 1 9
KERNEL(past_a_local_array) {
    int own[8];
    for (int i = 0; i < 8; i++)
        own[in[i]] = i;
    out[T] = own[T]; // <-
}

//// out_of_bounds 1 9
KERNEL(from_one_local_array_into_the_next) {
    int first[8], second[8];
    for (int i = 0; i < 8; i++)
        first[in[i]] = second[in[i]] = i;
    out[T] = first[T] + second[T % 8]; // <-
}

//// out_of_bounds 1 2
KERNEL(from_one_local_array_back_into_the_last) {
    int first[8], second[8];
    for (int i = 0; i < 8; i++)
        first[in[i]] = second[in[i]] = i;
    out[T] = first[T] + second[-T]; // <-
}

__noinline__ __device__ int add_nested(const int *outer, int depth, int index) {
    int first[4], second[4];
    for (int i = 0; i < 4; i++)
        first[(i + index) % 4] = second[(i + depth) % 4] = outer[i] + 1;
    return depth == 0 ? first[index] : add_nested(second, depth - 1, index) + first[index];
}

//// none 1 4
KERNEL(local_arrays_are_lent_in_a_recursion) {
    assert(add_nested(zeros, in[3], T) == 10);
}

//// misaligned 1 32
KERNEL(vector_at_an_odd_element) {
    ((int2 *)out)[T] = *(const int2 *)(in + T); // <-
}

//// input_modified 1 32
KERNEL(writes_its_input) {
    ((int *)in)[T] = T; // <-
}

//// tainted_output 1 64
KERNEL(unwritten_shared_memory_reaches_the_output) {
    __shared__ float tile[64], copy[64];
    if (T < 63)
        tile[T] = T;
    __syncthreads();
    copy[T] = fmaxf(__shfl_xor_sync(FULL, tile[T], 1), 0); // <-
    __syncthreads();
    out[T] = copy[63 - T];
}

//// tainted_output 1 32
KERNEL(adds_to_an_output_that_was_not_cleared) {
    atomicAdd(out, T); // <-
}

//// uninitialized_read 1 32
KERNEL(unwritten_value_decides_an_address) {
    zeros[T] = in[out[T] & 255]; // <-
}

//// uninitialized_read 1 32
KERNEL(unwritten_value_decides_a_store) {
    if (out[T] > 0) // <-
        zeros[T] = 1;
}

//// tainted_output 1 20
KERNEL(shuffles_from_lanes_that_do_not_exist) {
    int sum = in[T];
    for (int gap = 16; gap > 0; gap /= 2)
        sum += __shfl_down_sync(FULL, sum, gap); // <-
    if (T == 0)
        out[0] = sum;
}

//// none 1 64
KERNEL(idle_threads_compute_on_garbage) {
    __shared__ float tile[64];
    if (T < 40)
        tile[T] = T;
    __syncthreads();
    float value = powf(tanhf(tile[T]), sinf(tile[T]));
    value = __shfl_up_sync(FULL, value, 1);
    if ((T < in[40]) & (value != 5))
        out[T] = value;
    out[64 + T] = T < in[40] ? value : 0;
}

//// none 1 32
KERNEL(copies_a_struct_with_padding) {
    struct alignas(8) Padded {
        int value;
        char tag;
    };
    __shared__ Padded items[32];
    items[T].value = T;
    items[T].tag = 1;
    __syncthreads();
    out[T] = *(volatile long long *)&items[31 - T];
}

//// race 1 64
KERNEL(reads_before_the_barrier) {
    __shared__ int tile[64];
    tile[T] = 0;
    __syncthreads();
    tile[T] = T + 1;
    out[T] = T >= 32 ? tile[T - 32] : 0; // <-
}

//// race 1 64
KERNEL(overwrites_before_the_barrier) {
    __shared__ int tile[64];
    tile[T] = T;
    __syncthreads();
    int value = T < 32 ? tile[T + 32] : 0;
    if (T >= in[32])
        tile[T] = -1; // <-
    out[T] = value;
}

//// race 1 64
KERNEL(overwrites_what_a_later_load_through_one_register_read) {
    __shared__ int tile[256];
    for (int i = T; i < 256; i += 64)
        tile[i] = i;
    __syncthreads();
    int value = T < 32 ? tile[T] + tile[T + 64] + tile[T + 128] : 0;
    if (T >= in[32])
        tile[T + 96] = -1; // <-
    out[T] = value;
}

//// none 1 32
KERNEL(changes_an_address_register_between_loads) {
    __shared__ int tile[64];
    tile[T] = T;
    tile[T + 32] = T + 32;
    __syncthreads();
    unsigned address = SHARED(tile + T), first, second;
    asm volatile("ld.shared.u32 %1, [%0]; add.u32 %0, %0, 128; ld.shared.u32 %2, [%0];"
                 : "+r"(address), "=r"(first), "=r"(second)::"memory");
    assert(second == first + 32);
    out[T] = second;
}

//// none 2 64
KERNEL(two_buffers_need_one_barrier) {
    __shared__ int tiles[2][64];
    int sum = 0;
    for (int i = 0; i < in[5]; i++) {
        tiles[i % 2][T] = T + i;
        __syncthreads();
        sum += tiles[i % 2][63 - T];
    }
    assert(sum == 5 * (63 - T) + 10);
}

//// race 1 32
KERNEL(lanes_exchange_without_a_sync) {
    __shared__ int tile[32];
    tile[T] = T;
    out[T] = tile[31 - T]; // <-
}

//// none 1 32
KERNEL(lanes_exchange_with_a_sync) {
    __shared__ int tile[32];
    tile[T] = T;
    __syncwarp(0xffffu << (T / 16 * 16));
    assert(tile[T ^ 15] == (T ^ 15));
}

//// undefined_behaviour 1 64
KERNEL(volatile_warp_reduction) {
    __shared__ int sums[64];
    volatile int *shared = sums;
    sums[T] = T;
    __syncthreads();
    for (int gap = 32; T < 32 && gap > 0; gap /= 2)
        shared[T] += shared[T + gap];
    assert(T != 0 || sums[0] == 2016);
}

//// undefined_behaviour 1 32
KERNEL(lanes_exchange_across_a_vote) {
    __shared__ int tile[32];
    tile[T] = T;
    int all = __all_sync(FULL, in[T] >= 0);
    out[T] = tile[31 - T] + all; // <-
}

//// undefined_behaviour 1 32
KERNEL(lane_is_not_in_its_own_mask) {
    out[T] = __shfl_xor_sync(0xffff, T, 1); // <-
}

//// race 1 32
KERNEL(lanes_of_different_groups_exchange) {
    __shared__ int tile[32];
    tile[T] = T;
    __syncwarp(0xffffu << (T / 16 * 16));
    out[T] = tile[T ^ 16]; // <-
}

//// race 1 32
KERNEL(lanes_increment_one_volatile) {
    ((volatile int *)zeros)[T / 2] += 1; // <-
}

//// race 1 64
KERNEL(racing_value_only_chooses) {
    __shared__ int keep[64];
    if (T < 32)
        keep[T] = keep[T + 32] = in[T] % 2;
    __syncwarp();
    out[T] = keep[T] ? in[T + 100] : 0; // <-
}

//// race 1 64
KERNEL(racing_store_happens_to_change_nothing) {
    __shared__ int tile[64];
    tile[T] = 0;
    __syncthreads();
    tile[T] = zeros[T];
    out[T] = T >= 32 ? tile[T - 32] : 0; // <-
}

//// none 2 64
KERNEL(one_line_rewrites_one_value) {
    __shared__ volatile int scale;
    for (int i = 0; i < in[3]; i++) {
        if (T == 0)
            scale = in[5];
        __syncthreads();
        out[(blockIdx.x * 3 + i) * 64 + T] = scale;
    }
}

//// none 60 64
KERNEL(writers_agree) {
    __shared__ int value;
    value = in[7];
    out[0] = in[7];
    __threadfence_block();
    assert(value == 7 && ((volatile int *)out)[0] == 7);
}

//// none 1 64
KERNEL(neighbours_write_parts_of_one_word) {
    ((char *)out)[T % 32 * 2 + T / 32] = T;
}

//// none 1 64
KERNEL(racy_value_is_not_used) {
    __shared__ int parts[2];
    if (T % 32 == 0)
        parts[T / 32] = T + 1;
    __syncthreads();
    int sum = __reduce_add_sync(FULL, T % 32 < 2 ? parts[T % 32] : 0);
    if (T == 0)
        parts[0] = sum;
    __syncthreads();
    assert(parts[0] == 34);
}

//// race 2 1
KERNEL(blocks_increment_without_atomics) {
    zeros[0] += 1; // <-
}

//// race 2 32
KERNEL(one_block_clears_what_others_add_to) {
    if (blockIdx.x == 0 && T == 0)
        out[0] = 0;
    __syncthreads();
    atomicAdd(out, 1); // <-
}

//// none 4 64
KERNEL(maximum_by_compare_and_swap) {
    for (int seen = *zeros, mine = in[blockIdx.x * 64 + T]; seen < mine;)
        seen = atomicCAS(zeros, seen, mine);
}

//// none 4 64
KERNEL(plain_read_spares_an_atomic_maximum) {
    int mine = in[blockIdx.x * 64 + T];
    if (*zeros < mine)
        atomicMax(zeros, mine);
}

//// race 4 1
KERNEL(maximum_is_used_before_all_have_given_theirs) {
    atomicMax(zeros, in[blockIdx.x + 1]); // <-
    out[blockIdx.x] = *zeros;
}

//// race 1 32
KERNEL(reads_an_asynchronous_copy_before_its_wait) {
    __shared__ int tile[32];
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(SHARED(tile + T)), "l"(in + T) : "memory"); // <-
    asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    out[T] = tile[T];
}

//// barrier_divergence 1 64
KERNEL(warps_at_two_barriers) {
    if (T < in[32]) {
        out[T] = 1;
        __syncthreads(); // <-
        zeros[T] = 1;
    }
    __syncthreads();
}

//// barrier_divergence 1 32
KERNEL(shuffle_waits_for_lanes_at_a_barrier) {
    if (T < 8)
        out[T] = __shfl_xor_sync(FULL, T, 1); // <-
    __syncthreads();
}

//// barrier_divergence 1 64
KERNEL(warps_at_barriers_of_different_numbers) {
    asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 32)); // <-
}
