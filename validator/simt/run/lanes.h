/* Sets of a warp's lanes, one bit each, and loops over them. */
#pragma once

#include "validator/simt/alu/alu.h"

typedef uint32_t Lanes;

#define ALL_LANES UINT32_MAX

#define FOR_EACH_LANE(lane, lanes)                                                                           \
    for (Lanes rest_##lane = (lanes), (lane); rest_##lane && ((lane) = lowest_lane(rest_##lane), true);      \
         rest_##lane &= rest_##lane - 1)

/* For a function whose loops over lanes should use the widest vectors that the processor has. */
#if defined(__clang__) || defined(KASSAY_SANITIZE)
#define LANE_LOOPS
#elif defined(__x86_64__) && __GNUC__ >= 12
#define LANE_LOOPS                                                                                           \
    __attribute__((optimize("O3"), target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define LANE_LOOPS __attribute__((optimize("O3")))
#endif

/* For the parts of such a function, and for those that a constant argument makes fast. */
#define INLINED static inline __attribute__((always_inline))

INLINED uint32_t lowest_lane(Lanes lanes) {
    return (uint32_t)__builtin_ctz(lanes);
}

INLINED uint32_t highest_lane(Lanes lanes) {
    return WARP_LANES - 1 - (uint32_t)__builtin_clz(lanes);
}

INLINED uint32_t lane_count(Lanes lanes) {
    return (uint32_t)__builtin_popcount(lanes);
}

INLINED Lanes lane_bit(uint32_t lane) {
    return UINT32_C(1) << lane;
}

INLINED bool has_lane(Lanes lanes, uint32_t lane) {
    return (lanes >> lane) & 1;
}

/* `bits` is the row's layout. */
INLINED uint64_t row_get(const Row *row, int bits, uint32_t lane) {
    if (bits == 1)
        return has_lane(row->predicate, lane);
    return bits == 32 ? row->u32[lane] : row->u64[lane];
}

INLINED void row_set(Row *row, int bits, uint32_t lane, uint64_t value) {
    if (bits == 1)
        row->predicate = (row->predicate & ~lane_bit(lane)) | (value ? lane_bit(lane) : 0);
    else if (bits == 32)
        row->u32[lane] = (uint32_t)value;
    else
        row->u64[lane] = value;
}

/* `bits` is 32 or 64. */
void row_fill(Row *row, int bits, uint64_t value);

/* Copies `lanes`, and keeps the others. */
void row_blend(Row *to, const Row *from, int bits, Lanes lanes);

/* A value of `bits` bits, as 64. */
INLINED uint64_t widen(uint64_t value, int bits, bool is_signed) {
    int spare = (64 - bits) % 64;
    return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}
