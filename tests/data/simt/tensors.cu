// Bulk copies through tensor maps that the kernels make themselves. tests/system/test_tma.py has maps from the host.
#include <assert.h>
#include <cuda_fp16.h>

#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)
#define SHARED(pointer) (unsigned)__cvta_generic_to_shared(pointer)
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")
#define SET(field, value) ASM("tensormap.replace.tile." field ".shared::cta.b1024.b32 [%0], %1;" ::"r"(draft), "n"((int)(value)))
#define SET_AT(field, axis, value) \
    ASM("tensormap.replace.tile." field ".shared::cta.b1024.b32 [%0], %1, %2;" ::"r"(draft), "n"(axis), "r"(value))

enum Type { U8, S32 = 3, F16 = 6, F32, U4_PADDED = 14 };

struct Side {
    int size, box;
    long stride;
    int step = 1;
};

template <int axis, class... Rest>
__device__ void set_sides(unsigned draft, Side side, Rest... rest) {
    SET_AT("global_dim", axis, side.size);
    SET_AT("box_dim", axis, side.box);
    SET_AT("element_stride", axis, side.step);
    if constexpr (axis > 0)
        ASM("tensormap.replace.tile.global_stride.shared::cta.b1024.b64 [%0], %1, %2;" ::"r"(draft), "n"(axis - 1), "l"(side.stride));
    if constexpr (sizeof...(rest) > 0)
        set_sides<axis + 1>(draft, rest...);
}

// By one warp, into the end of `zeros`.
template <Type type, int swizzle = 0, int fills_nan = 0, class... Sides>
__device__ void *make_map(int *zeros, const void *tensor, Sides... sides) {
    __shared__ alignas(128) int words[32];
    unsigned draft = SHARED(words);
    words[T] = 0;
    __syncwarp();
    if (T == 0) {
        ASM("tensormap.replace.tile.global_address.shared::cta.b1024.b64 [%0], %1;" ::"r"(draft), "l"(tensor));
        SET("rank", sizeof...(sides) - 1);
        SET("elemtype", type);
        SET("swizzle_mode", swizzle);
        SET("fill_mode", fills_nan);
        set_sides<0>(draft, sides...);
    }
    void *map = zeros + 4064;
    ASM("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;"
        "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map), "r"(draft));
    return map;
}

__shared__ alignas(1024) int tile[512];
__shared__ unsigned long long barrier;

#define LOAD(bytes, rank, coordinates, map)                                                                                  \
    if (T == 0)                                                                                                              \
        ASM("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], " #bytes ";"                    \
            "cp.async.bulk.tensor." rank ".shared::cta.global.mbarrier::complete_tx::bytes [%1], [%2, " coordinates "], [%0];" \
            ::"r"(SHARED(&barrier)), "r"(SHARED(tile)), "l"(map));                                                           \
    __syncwarp();                                                                                                            \
    ASM("{ .reg .pred p; AGAIN: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra AGAIN; }" ::"r"(SHARED(&barrier)))

#define STORE(instruction, coordinates, map)                                                                    \
    ASM("fence.proxy.async;" ::);                                                                               \
    __syncwarp();                                                                                               \
    if (T == 0)                                                                                                 \
        ASM(instruction " [%0, " coordinates "], [%1]; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" \
            ::"l"(map), "r"(SHARED(tile)));                                                                     \
    __syncwarp()

//// none 1 32
KERNEL(row_ends_within_a_piece) {
    void *map = make_map<S32>(zeros, in, Side{998, 32});
    LOAD(128, "1d", "{992}", map);
    assert(tile[T] == (T < 6 ? 992 + T : 0));
}

//// none 1 32
KERNEL(box_starts_before_its_tensor_and_is_filled_with_nan) {
    void *map = make_map<F32, 0, 1>(zeros, in, Side{10, 8}, Side{2, 4, 80});
    LOAD(128, "2d", "{-4, -1}", map);
    int row = T / 8 - 1, column = T % 8 - 4;
    assert(row >= 0 && row < 2 && column >= 0 ? tile[T] == 20 * row + column : isnan(((float *)tile)[T]));
}

//// none 1 32
KERNEL(five_dimensions_with_a_step) {
    void *map = make_map<S32>(zeros, in, Side{8, 4}, Side{5, 3, 32, 2}, Side{3, 1, 160}, Side{2, 2, 480}, Side{3, 2, 960});
    LOAD(128, "5d", "{4, 1, 2, 0, 1}", map);
    assert(tile[T] == 4 + T % 4 + 8 * (1 + T / 4 % 2 * 2) + 80 + 120 * (T / 8 % 2) + 240 * (1 + T / 16));
}

template <int swizzle>
__device__ void check_swizzle(const int *in, int *zeros) {
    constexpr int width = 4 << swizzle;
    void *map = make_map<S32, swizzle>(zeros, in, Side{width, width}, Side{512 / width, 512 / width, 4 * width});
    LOAD(2048, "2d", "{0, 0}", map);
    for (int i = T; i < 512; i += 32)
        assert(tile[i] == (i ^ (i / 32 % (1 << swizzle)) * 4));
}

//// none 1 32
KERNEL(swizzle_of_32_bytes) { check_swizzle<1>(in, zeros); }
//// none 1 32
KERNEL(swizzle_of_64_bytes) { check_swizzle<2>(in, zeros); }
//// none 1 32
KERNEL(swizzle_of_128_bytes) { check_swizzle<3>(in, zeros); }

//// none 1 32
KERNEL(padded_nibbles_count_only_their_own_bytes) {
    void *map = make_map<U4_PADDED>(zeros, in, Side{256, 128});
    LOAD(64, "1d", "{128}", map);
    assert(T % 4 >= 2 || tile[T] == 16 + T / 4 * 2 + T % 4);
}

//// none 1 32
KERNEL(store_is_clipped_to_its_tensor) {
    void *map = make_map<S32>(zeros, zeros, Side{7, 8}, Side{3, 4, 64});
    tile[T] = T + 1;
    STORE("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group", "{4, 1}", map);
    for (int i = T; i < 96; i += 32)
        assert(zeros[i] == (i >= 16 && i < 48 && i % 16 >= 4 && i % 16 < 7 ? (i / 16 - 1) * 8 + i % 16 - 3 : 0));
}

//// none 1 32
KERNEL(reductions_by_a_map_and_by_a_range) {
    void *map = make_map<F16>(zeros, zeros, Side{30, 32});
    ((half *)tile)[T] = T;
    for (int i = 0; i < 2; i++) {
        STORE("cp.reduce.async.bulk.tensor.1d.global.shared::cta.add.tile.bulk_group", "{0}", map);
    }
    assert((int)((half *)zeros)[T] == (T < 30 ? 2 * T : 0));
    tile[T] = T - 5;
    ASM("fence.proxy.async;" ::);
    __syncwarp();
    if (T == 0)
        ASM("cp.reduce.async.bulk.global.shared::cta.bulk_group.min.s32 [%0], [%1], 128;"
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(zeros + 32), "r"(SHARED(tile)));
    __syncwarp();
    assert(zeros[32 + T] == min(T - 5, 0));
}

template <bool releases, bool acquires>
__device__ void retarget_and_load(const int *in, int *zeros) {
    void *map = make_map<S32>(zeros, in, Side{100, 32});
    if (T == 0) {
        ASM("tensormap.replace.tile.global_address.global.b1024.b64 [%0], %1;" ::"l"(map), "l"(in + 64));
        if (releases)
            ASM("fence.proxy.tensormap::generic.release.gpu;" ::);
        if (acquires)
            ASM("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map));
    }
    LOAD(128, "1d", "{0}", map);
    assert(tile[T] == 64 + T);
}

//// none 1 32
KERNEL(changed_map_is_released_and_acquired) { retarget_and_load<true, true>(in, zeros); }
//// undefined_behaviour 1 32
KERNEL(changed_map_is_not_released) { retarget_and_load<false, true>(in, zeros); }
//// undefined_behaviour 1 32
KERNEL(changed_map_is_not_acquired_again) { retarget_and_load<true, false>(in, zeros); }

//// out_of_bounds 1 32
KERNEL(map_claims_more_than_its_buffer) {
    void *map = make_map<S32>(zeros, in, Side{1024, 32});
    LOAD(128, "1d", "{992}", map); // <-
}

//// timeout 1 32
KERNEL(expects_only_the_bytes_inside_the_tensor) {
    void *map = make_map<S32>(zeros, in, Side{1000, 32});
    LOAD(32, "1d", "{992}", map); // <-
}

//// misaligned 1 32
KERNEL(box_starts_within_a_piece) {
    void *map = make_map<S32>(zeros, in, Side{1000, 32});
    LOAD(128, "1d", "{2}", map); // <-
}

//// invalid_launch 1 32
KERNEL(map_has_another_rank) {
    void *map = make_map<S32>(zeros, in, Side{1000, 32});
    LOAD(128, "2d", "{0, 0}", map); // <-
}

//// no_engine_for_instruction 1 32
KERNEL(box_is_narrower_than_its_swizzle) {
    void *map = make_map<S32, 3>(zeros, in, Side{16, 16}, Side{2, 2, 64});
    LOAD(128, "2d", "{0, 0}", map); // <-
}
