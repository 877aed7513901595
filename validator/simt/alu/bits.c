/* Logic, shifts and bit fields. A shift by the width or more shifts everything out. */
#include "validator/simt/alu/lanes.h"

LANEWISE(and_32, u32, A(u32) & B(u32))
LANEWISE(and_64, u64, A(u64) & B(u64))
LANEWISE(or_32, u32, A(u32) | B(u32))
LANEWISE(or_64, u64, A(u64) | B(u64))
LANEWISE(xor_32, u32, A(u32) ^ B(u32))
LANEWISE(xor_64, u64, A(u64) ^ B(u64))
LANEWISE(not_32, u32, ~A(u32))
LANEWISE(not_64, u64, ~A(u64))

WARP_FUNCTION(and_predicates) {
    outputs[0]->predicate = predicate_input(op, inputs, 0) & predicate_input(op, inputs, 1);
}

WARP_FUNCTION(or_predicates) {
    outputs[0]->predicate = predicate_input(op, inputs, 0) | predicate_input(op, inputs, 1);
}

WARP_FUNCTION(xor_predicates) {
    outputs[0]->predicate = predicate_input(op, inputs, 0) ^ predicate_input(op, inputs, 1);
}

WARP_FUNCTION(not_predicate) {
    outputs[0]->predicate = ~predicate_input(op, inputs, 0);
}

LANE_INLINE uint32_t at_most(uint32_t value, uint32_t limit) {
    return value < limit ? value : limit;
}

LANE_INLINE uint32_t left_32(uint32_t value, uint32_t count) {
    return choose(count < 32, value << (count & 31), 0);
}

LANE_INLINE uint32_t right_32(uint32_t value, uint32_t count) {
    return choose(count < 32, value >> (count & 31), 0);
}

LANE_INLINE uint64_t left_64(uint64_t value, uint64_t count) {
    return value << (count & 63) & -((count - 64) >> 63);
}

LANE_INLINE uint64_t right_64(uint64_t value, uint64_t count) {
    return value >> (count & 63) & -((count - 64) >> 63);
}

/* AVX2 has no arithmetic shift of 64 bits. */
LANE_INLINE uint64_t right_signed_64(uint64_t value, uint64_t count) {
    uint64_t sign = -(value >> 63);
    return right_64(value ^ sign, count) ^ sign;
}

LANEWISE(shift_left_32, u32, left_32(A(u32), B(u32)))
LANEWISE(shift_left_64, u64, left_64(A(u64), B(u32)))
LANEWISE(shift_right_u16, u32, right_32(A(u32) & 0xFFFF, B(u32)))
LANEWISE(shift_right_u32, u32, right_32(A(u32), B(u32)))
LANEWISE(shift_right_u64, u64, right_64(A(u64), B(u32)))
LANEWISE(shift_right_s16, i32, (int32_t)(A(u32) << 16) >> 16 >> at_most(B(u32), 31))
LANEWISE(shift_right_s32, i32, A(i32) >> at_most(B(u32), 31))
LANEWISE(shift_right_s64, u64, right_signed_64(A(u64), B(u32)))

/* The 32 bits of high:low from bit `start`, which is 0 to 32. */
LANE_INLINE uint32_t funnel(uint32_t low, uint32_t high, uint32_t start) {
    return right_32(low, start) | left_32(high, 32 - start);
}

LANEWISE(funnel_left_wrap, u32, funnel(A(u32), B(u32), 32 - (C(u32) & 31)))
LANEWISE(funnel_left_clamp, u32, funnel(A(u32), B(u32), 32 - at_most(C(u32), 32)))
LANEWISE(funnel_right_wrap, u32, funnel(A(u32), B(u32), C(u32) & 31))
LANEWISE(funnel_right_clamp, u32, funnel(A(u32), B(u32), at_most(C(u32), 32)))

LANE_INLINE uint32_t mix_32(uint32_t mask, uint32_t where_set, uint32_t elsewhere) {
    return (where_set & mask) | (elsewhere & ~mask);
}

LANE_INLINE uint32_t inserted_32(uint32_t field, uint32_t into, uint32_t start, uint32_t length) {
    return mix_32(left_32(left_32(1, length) - 1, start), left_32(field, start), into);
}

LANE_INLINE uint64_t inserted_64(uint64_t field, uint64_t into, uint32_t start, uint32_t length) {
    uint64_t mask = left_64(left_64(1, length) - 1, start);
    return (left_64(field, start) & mask) | (into & ~mask);
}

/* A card reads 8 bits of a 32-bit field's start and length, and all of a 64-bit field's. */
LANEWISE(insert_field_32, u32, inserted_32(A(u32), B(u32), C(u32) & 0xFF, D(u32) & 0xFF))
LANEWISE(insert_field_64, u64, inserted_64(A(u64), B(u64), C(u32), D(u32)))
LANEWISE(extract_field_u32, u32, right_32(A(u32), B(u32) & 0xFF) & (left_32(1, C(u32) & 0xFF) - 1))

/* Bit 4a + 2b + c of the table is the result for those three bits. */
LANE_INLINE uint32_t looked_up_pair(uint32_t b, uint32_t c, uint32_t table) {
    return mix_32(b, mix_32(c, -(table >> 3 & 1), -(table >> 2 & 1)),
                  mix_32(c, -(table >> 1 & 1), -(table & 1)));
}

LANE_INLINE uint32_t looked_up(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
    return mix_32(a, looked_up_pair(b, c, table >> 4), looked_up_pair(b, c, table));
}

LANEWISE(look_up, u32, looked_up(A(u32), B(u32), C(u32), inputs[3]->u32[0]))

/* A selector's low three bits pick a byte of high:low, and its fourth asks for that byte's sign instead. */
LANE_INLINE uint32_t picked_byte(uint32_t low, uint32_t high, uint32_t selector) {
    uint32_t byte = choose(selector & 4, high, low) >> (selector & 3) * 8 & 0xFF;
    return choose(selector & 8, -(byte >> 7) & 0xFF, byte);
}

LANE_INLINE uint32_t permuted(uint32_t low, uint32_t high, uint32_t selectors) {
    return picked_byte(low, high, selectors) | picked_byte(low, high, selectors >> 4) << 8 |
           picked_byte(low, high, selectors >> 8) << 16 | picked_byte(low, high, selectors >> 12) << 24;
}

LANEWISE(permute, u32, permuted(A(u32), B(u32), C(u32)))

/* A mode has four fixed sets of selectors, of which c picks one. */
#define PERMUTE_MODE(name, ...)                                                                              \
    static uint64_t name(AluLane *lane) {                                                                    \
        static const uint16_t selectors[] = {__VA_ARGS__};                                                   \
        return permuted((uint32_t)lane->a, (uint32_t)lane->b, selectors[lane->c & 3]);                       \
    }

PERMUTE_MODE(extract_forward, 0x3210, 0x4321, 0x5432, 0x6543)
PERMUTE_MODE(extract_backward, 0x5670, 0x6701, 0x7012, 0x0123)
PERMUTE_MODE(replicate_byte, 0x0000, 0x1111, 0x2222, 0x3333)
PERMUTE_MODE(clamp_left_edge, 0x3210, 0x3211, 0x3222, 0x3333)
PERMUTE_MODE(clamp_right_edge, 0x0000, 0x1110, 0x2210, 0x3210)
PERMUTE_MODE(replicate_half, 0x1010, 0x3232, 0x1010, 0x3232)

static int width(const AluLane *lane) {
    return lane->mode->types[0]->bits;
}

static bool is_signed(const AluLane *lane) {
    return lane->mode->types[0]->kind == ALU_TYPE_SIGNED;
}

static uint64_t logical_not(AluLane *lane) {
    return lane->a == 0;
}

static uint64_t count_ones(AluLane *lane) {
    return (uint64_t)__builtin_popcountll(lane->a);
}

static int significant_bits(uint64_t value) {
    return value ? 64 - __builtin_clzll(value) : 0;
}

static uint64_t count_leading_zeros(AluLane *lane) {
    return (uint64_t)(width(lane) - significant_bits(lane->a));
}

static uint64_t find_highest(AluLane *lane) {
    int bits = significant_bits(is_signed(lane) && (int64_t)lane->a < 0 ? ~lane->a : lane->a);
    return (uint64_t)(has(lane, ALU_SHIFTAMT) && bits > 0 ? width(lane) - bits : bits - 1);
}

static uint64_t reverse(AluLane *lane) {
    uint64_t bits = __builtin_bswap64(lane->a);
    bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
    bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
    bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
    return bits >> (64 - width(lane));
}

static uint64_t extract_field(AluLane *lane) {
    uint32_t bits_read = width(lane) == 64 ? UINT32_MAX : 0xFF;
    uint64_t start = lane->b & bits_read;
    int length = (int)at_most(lane->c & bits_read, 64);
    uint64_t shifted = is_signed(lane) ? right_signed_64(lane->a, start) : right_64(lane->a, start);
    return length ? extend(shifted, length, is_signed(lane)) : 0;
}

/* The position of the c-th set bit of a, counting from position b in the direction of c's sign. */
static uint64_t find_nth_set(AluLane *lane) {
    int64_t offset = (int32_t)lane->c, step = offset < 0 ? -1 : 1, remaining = offset * step;
    if (offset == INT32_MIN) /* It has no negation, and a card answers 0. */
        return 0;
    if (offset == 0)
        return lane->b < 32 && lane->a >> lane->b & 1 ? lane->b : UINT32_MAX;
    for (uint64_t position = lane->b; position < 32; position += (uint64_t)step)
        if (lane->a >> position & 1 && --remaining == 0)
            return position;
    return UINT32_MAX;
}

static uint32_t clamped_or_wrapped(const AluLane *lane, uint64_t count) {
    return has(lane, ALU_CLAMP) ? at_most((uint32_t)count, 32) : count & 31;
}

static uint64_t make_mask(AluLane *lane) {
    return low_bits(UINT64_MAX, clamped_or_wrapped(lane, lane->b)) << clamped_or_wrapped(lane, lane->a);
}

static uint64_t extend_low_bits(AluLane *lane) {
    int count = (int)clamped_or_wrapped(lane, lane->b);
    return count ? extend(lane->a, count, is_signed(lane)) : 0;
}

const AluForm alu_bit_forms[] = {
    {"and", "b32|b16", "T = T T", COST_PLAIN, WARP(and_32)},
    {"and", "b64", "T = T T", COST_PLAIN, WARP(and_64)},
    {"and", "pred", "p = p p", COST_PLAIN, WARP(and_predicates)},
    {"or", "b32|b16", "T = T T", COST_PLAIN, WARP(or_32)},
    {"or", "b64", "T = T T", COST_PLAIN, WARP(or_64)},
    {"or", "pred", "p = p p", COST_PLAIN, WARP(or_predicates)},
    {"xor", "b32|b16", "T = T T", COST_PLAIN, WARP(xor_32)},
    {"xor", "b64", "T = T T", COST_PLAIN, WARP(xor_64)},
    {"xor", "pred", "p = p p", COST_PLAIN, WARP(xor_predicates)},
    {"not", "b32|b16", "T = T", COST_PLAIN, WARP(not_32)},
    {"not", "b64", "T = T", COST_PLAIN, WARP(not_64)},
    {"not", "pred", "p = p", COST_PLAIN, WARP(not_predicate)},
    {"cnot", "b16|b32|b64", "T = T", COST_PLAIN, LANE(logical_not)},
    {"lop3", "b32", "T = T T T i", COST_PLAIN, WARP(look_up)},

    {"shl", "b32|b16", "T = T u", COST_PLAIN, WARP(shift_left_32)},
    {"shl", "b64", "T = T u", COST_PLAIN, WARP(shift_left_64)},
    {"shr", "u32|b32", "T = T u", COST_PLAIN, WARP(shift_right_u32)},
    {"shr", "s32", "T = T u", COST_PLAIN, WARP(shift_right_s32)},
    {"shr", "u64|b64", "T = T u", COST_PLAIN, WARP(shift_right_u64)},
    {"shr", "s64", "T = T u", COST_PLAIN, WARP(shift_right_s64)},
    {"shr", "u16|b16", "T = T u", COST_PLAIN, WARP(shift_right_u16)},
    {"shr", "s16", "T = T u", COST_PLAIN, WARP(shift_right_s16)},
    {"shf", "l wrap b32", "T = T T u", COST_PLAIN, WARP(funnel_left_wrap)},
    {"shf", "l clamp b32", "T = T T u", COST_PLAIN, WARP(funnel_left_clamp)},
    {"shf", "r wrap b32", "T = T T u", COST_PLAIN, WARP(funnel_right_wrap)},
    {"shf", "r clamp b32", "T = T T u", COST_PLAIN, WARP(funnel_right_clamp)},

    {"bfe", "u32", "T = T u u", COST_PLAIN, WARP(extract_field_u32)},
    {"bfe", "s32|u64|s64", "T = T u u", COST_PLAIN, LANE(extract_field)},
    {"bfi", "b32", "T = T T u u", COST_PLAIN, WARP(insert_field_32)},
    {"bfi", "b64", "T = T T u u", COST_PLAIN, WARP(insert_field_64)},
    {"bfind", "shiftamt? u32|s32|u64|s64", "u = T", COST_PLAIN, LANE(find_highest)},
    {"popc", "b32|b64", "u = T", COST_PLAIN, LANE(count_ones)},
    {"clz", "b32|b64", "u = T", COST_PLAIN, LANE(count_leading_zeros)},
    {"brev", "b32|b64", "T = T", COST_PLAIN, LANE(reverse)},
    {"fns", "b32", "T = T u u", COST_PLAIN, LANE(find_nth_set)},
    {"bmsk", "clamp|wrap b32", "T = u u", COST_PLAIN, LANE(make_mask)},
    {"szext", "clamp|wrap u32|s32", "T = T u", COST_PLAIN, LANE(extend_low_bits)},

    {"prmt", "b32", "T = T T T", COST_PLAIN, WARP(permute)},
    {"prmt", "b32 f4e", "T = T T T", COST_PLAIN, LANE(extract_forward)},
    {"prmt", "b32 b4e", "T = T T T", COST_PLAIN, LANE(extract_backward)},
    {"prmt", "b32 rc8", "T = T T T", COST_PLAIN, LANE(replicate_byte)},
    {"prmt", "b32 ecl", "T = T T T", COST_PLAIN, LANE(clamp_left_edge)},
    {"prmt", "b32 ecr", "T = T T T", COST_PLAIN, LANE(clamp_right_edge)},
    {"prmt", "b32 rc16", "T = T T T", COST_PLAIN, LANE(replicate_half)},
    {0},
};
