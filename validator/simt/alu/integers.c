/* Integer arithmetic. The low 16 bits of a sum or a product do not depend on the bits above, so 16-bit forms
 * share those functions with 32-bit ones. */
#include "validator/simt/alu/lanes.h"

typedef unsigned __int128 Wide;

LANEWISE(add_32, u32, A(u32) + B(u32))
LANEWISE(add_64, u64, A(u64) + B(u64))
LANEWISE(subtract_32, u32, A(u32) - B(u32))
LANEWISE(subtract_64, u64, A(u64) - B(u64))
LANEWISE(negate_32, u32, -A(u32))
LANEWISE(negate_64, u64, -A(u64))
LANEWISE(absolute_32, u32, choose(A(i32) < 0, -A(u32), A(u32)))
LANEWISE(multiply_32, u32, A(u32) * B(u32))
LANEWISE(multiply_64, u64, A(u64) * B(u64))
LANEWISE(multiply_add_32, u32, A(u32) * B(u32) + C(u32))
LANEWISE(multiply_add_64, u64, A(u64) * B(u64) + C(u64))
LANEWISE(multiply_wide_s16, i32, (int16_t)A(u32) * (int16_t)B(u32))
LANEWISE(multiply_wide_u16, u32, (A(u32) & 0xFFFF) * (B(u32) & 0xFFFF))
LANEWISE(multiply_wide_s32, i64, (int64_t)A(i32) * B(i32))
LANEWISE(multiply_wide_u32, u64, (uint64_t)A(u32) * B(u32))
LANEWISE(multiply_add_wide_s32, u64, (uint64_t)((int64_t)A(i32) * B(i32)) + C(u64))
LANEWISE(multiply_add_wide_u32, u64, (uint64_t)A(u32) * B(u32) + C(u64))
LANEWISE(multiply_high_s32, u32, (uint32_t)((uint64_t)((int64_t)A(i32) * B(i32)) >> 32))
LANEWISE(multiply_high_u32, u32, (uint32_t)((uint64_t)A(u32) * B(u32) >> 32))
LANE_BY_LANE(multiply_high_s64, i64, (int64_t)((__int128)A(i64) * B(i64) >> 64))
LANE_BY_LANE(multiply_high_u64, u64, (uint64_t)((Wide)A(u64) * B(u64) >> 64))
LANEWISE(minimum_s32, i32, A(i32) < B(i32) ? A(i32) : B(i32))
LANEWISE(minimum_u32, u32, A(u32) < B(u32) ? A(u32) : B(u32))
LANEWISE(minimum_s64, i64, A(i64) < B(i64) ? A(i64) : B(i64))
LANEWISE(minimum_u64, u64, A(u64) < B(u64) ? A(u64) : B(u64))
LANEWISE(maximum_s32, i32, A(i32) > B(i32) ? A(i32) : B(i32))
LANEWISE(maximum_u32, u32, A(u32) > B(u32) ? A(u32) : B(u32))
LANEWISE(maximum_s64, i64, A(i64) > B(i64) ? A(i64) : B(i64))
LANEWISE(maximum_u64, u64, A(u64) > B(u64) ? A(u64) : B(u64))

/* Doubles divide 32-bit integers exactly enough, and in vectors. A divisor of 0 gives all ones, as on a card.
 * The divisors that could overflow an int32_t never reach the conversion. */
LANE_INLINE uint32_t quotient_s32(int32_t dividend, int32_t divisor) {
    bool is_special = (uint32_t)divisor + 1 <= 1;
    int32_t quotient = (int32_t)((double)dividend / (int32_t)choose(is_special, 1, (uint32_t)divisor));
    return choose(is_special, choose(divisor == 0, UINT32_MAX, -(uint32_t)dividend), (uint32_t)quotient);
}

LANE_INLINE uint32_t quotient_u32(uint32_t dividend, uint32_t divisor) {
    int32_t quotient = (int32_t)((double)dividend / choose(divisor <= 1, 2, divisor));
    return choose(divisor <= 1, choose(divisor == 0, UINT32_MAX, dividend), (uint32_t)quotient);
}

LANE_INLINE uint32_t remainder_32(uint32_t dividend, uint32_t divisor, uint32_t quotient) {
    return choose(divisor == 0, UINT32_MAX, dividend - quotient * divisor);
}

LANE_INLINE uint64_t quotient_64(uint64_t dividend, uint64_t divisor, bool is_signed) {
    if (divisor == 0)
        return UINT64_MAX;
    if (!is_signed)
        return dividend / divisor;
    return divisor == UINT64_MAX ? -dividend : (uint64_t)((int64_t)dividend / (int64_t)divisor);
}

LANE_INLINE uint64_t remainder_64(uint64_t dividend, uint64_t divisor, bool is_signed) {
    return divisor == 0 ? UINT64_MAX : dividend - quotient_64(dividend, divisor, is_signed) * divisor;
}

LANEWISE(divide_s32, u32, quotient_s32(A(i32), B(i32)))
LANEWISE(divide_u32, u32, quotient_u32(A(u32), B(u32)))
LANEWISE(remainder_s32, u32, remainder_32(A(u32), B(u32), quotient_s32(A(i32), B(i32))))
LANEWISE(remainder_u32, u32, remainder_32(A(u32), B(u32), quotient_u32(A(u32), B(u32))))
LANE_BY_LANE(divide_s64, u64, quotient_64(A(u64), B(u64), true))
LANE_BY_LANE(divide_u64, u64, quotient_64(A(u64), B(u64), false))
LANE_BY_LANE(remainder_s64, u64, remainder_64(A(u64), B(u64), true))
LANE_BY_LANE(remainder_u64, u64, remainder_64(A(u64), B(u64), false))

static int width(const AluLane *lane) {
    return lane->mode->types[0]->bits;
}

static bool is_signed(const AluLane *lane) {
    return lane->mode->types[0]->kind == ALU_TYPE_SIGNED;
}

static bool is_less(const AluLane *lane, uint64_t left, uint64_t right) {
    return is_signed(lane) ? (int64_t)left < (int64_t)right : left < right;
}

static uint64_t saturate_s32(uint64_t value) {
    return (uint64_t)clamp((int64_t)value, INT32_MIN, INT32_MAX);
}

static uint64_t add_saturating(AluLane *lane) {
    return saturate_s32(lane->a + lane->b);
}

static uint64_t subtract_saturating(AluLane *lane) {
    return saturate_s32(lane->a - lane->b);
}

static uint64_t add_pairs(AluLane *lane) {
    return ((lane->a + lane->b) & 0xFFFF) | ((lane->a >> 16) + (lane->b >> 16)) << 16;
}

static uint64_t sum_with_carry(AluLane *lane, uint64_t left, uint64_t right, uint64_t carry) {
    Wide sum = (Wide)low_bits(left, width(lane)) + low_bits(right, width(lane)) + carry;
    lane->second_output = (uint64_t)(sum >> width(lane));
    return (uint64_t)sum;
}

static uint64_t add_carrying(AluLane *lane) {
    return sum_with_carry(lane, lane->a, lane->b, lane->c);
}

/* A card subtracts by adding the complement, so its flag is set when there is no borrow. */
static uint64_t subtract_carrying(AluLane *lane) {
    return sum_with_carry(lane, lane->a, ~lane->b, lane->input_count > 2 ? lane->c : 1);
}

/* The half of the product that the modifiers ask for, or all of it. */
static uint64_t product(const AluLane *lane) {
    Wide whole =
        is_signed(lane) ? (Wide)((__int128)(int64_t)lane->a * (int64_t)lane->b) : (Wide)lane->a * lane->b;
    return (uint64_t)(has(lane, ALU_HI) ? whole >> width(lane) : whole);
}

static uint64_t multiply_add(AluLane *lane) {
    uint64_t sum = product(lane) + lane->c;
    return has(lane, ALU_SAT) ? saturate_s32(sum) : sum;
}

static uint64_t multiply_add_carrying(AluLane *lane) {
    return sum_with_carry(lane, product(lane), lane->c, lane->d);
}

static uint64_t multiply_add_24(AluLane *lane) {
    uint64_t whole = extend(lane->a, 24, is_signed(lane)) * extend(lane->b, 24, is_signed(lane));
    uint64_t sum = extend(has(lane, ALU_HI) ? whole >> 16 : whole, 32, true) + lane->c;
    return has(lane, ALU_SAT) ? saturate_s32(sum) : sum;
}

static uint64_t add_absolute_difference(AluLane *lane) {
    return lane->c + (is_less(lane, lane->a, lane->b) ? lane->b - lane->a : lane->a - lane->b);
}

static uint64_t divide(AluLane *lane) {
    return quotient_64(lane->a, lane->b, is_signed(lane));
}

static uint64_t take_remainder(AluLane *lane) {
    return remainder_64(lane->a, lane->b, is_signed(lane));
}

static uint64_t absolute(AluLane *lane) {
    return (int64_t)lane->a < 0 ? -lane->a : lane->a;
}

static uint64_t extreme(const AluLane *lane, bool wants_least) {
    int bits = width(lane) / lane->mode->types[0]->elements;
    uint64_t result = 0;
    for (int shift = 0; shift < width(lane); shift += bits) {
        uint64_t left = extend(lane->a >> shift, bits, is_signed(lane));
        uint64_t right = extend(lane->b >> shift, bits, is_signed(lane));
        uint64_t chosen = is_less(lane, left, right) == wants_least ? left : right;
        if (!has(lane, ALU_RELU) || (int64_t)chosen > 0)
            result |= low_bits(chosen, bits) << shift;
    }
    return result;
}

static uint64_t minimum(AluLane *lane) {
    return extreme(lane, true);
}

static uint64_t maximum(AluLane *lane) {
    return extreme(lane, false);
}

/* The sum of c and the products of a's `count` parts with bytes of b. */
static uint64_t dot_product(const AluLane *lane, int count) {
    bool b_is_signed = lane->mode->types[1]->kind == ALU_TYPE_SIGNED;
    uint64_t sum = lane->c, bytes = has(lane, ALU_HI) ? lane->b >> 16 : lane->b;
    int bits = 32 / count;
    for (int i = 0; i < count; i++)
        sum +=
            extend(lane->a >> (i * bits), bits, is_signed(lane)) * extend(bytes >> (i * 8), 8, b_is_signed);
    return sum;
}

static uint64_t dot_product_4(AluLane *lane) {
    return dot_product(lane, 4);
}

static uint64_t dot_product_2(AluLane *lane) {
    return dot_product(lane, 2);
}

#define UP_TO_32_BITS "s32|u32|s16|u16"
#define CARRYING "s32|u32|s64|u64"

const AluForm alu_integer_forms[] = {
    {"add", UP_TO_32_BITS, "T = T T", COST_PLAIN, WARP(add_32)},
    {"add", "s64|u64", "T = T T", COST_PLAIN, WARP(add_64)},
    {"add", "sat s32", "T = T T", COST_PLAIN, LANE(add_saturating)},
    {"add", "s16x2|u16x2", "T = T T", COST_PLAIN, LANE(add_pairs)},
    {"sub", UP_TO_32_BITS, "T = T T", COST_PLAIN, WARP(subtract_32)},
    {"sub", "s64|u64", "T = T T", COST_PLAIN, WARP(subtract_64)},
    {"sub", "sat s32", "T = T T", COST_PLAIN, LANE(subtract_saturating)},
    {"neg", "s32|s16", "T = T", COST_PLAIN, WARP(negate_32)},
    {"neg", "s64", "T = T", COST_PLAIN, WARP(negate_64)},
    {"abs", "s32", "T = T", COST_PLAIN, WARP(absolute_32)},
    {"abs", "s16|s64", "T = T", COST_PLAIN, LANE(absolute)},
    {"sad", UP_TO_32_BITS "|s64|u64", "T = T T T", COST_PLAIN, LANE(add_absolute_difference)},

    {"mul", "lo " UP_TO_32_BITS, "T = T T", COST_PLAIN, WARP(multiply_32)},
    {"mul", "lo s64|u64", "T = T T", COST_PLAIN, WARP(multiply_64)},
    {"mul", "wide s32", "W = T T", COST_PLAIN, WARP(multiply_wide_s32)},
    {"mul", "wide u32", "W = T T", COST_PLAIN, WARP(multiply_wide_u32)},
    {"mul", "wide s16", "W = T T", COST_PLAIN, WARP(multiply_wide_s16)},
    {"mul", "wide u16", "W = T T", COST_PLAIN, WARP(multiply_wide_u16)},
    {"mul", "hi s32", "T = T T", COST_PLAIN, WARP(multiply_high_s32)},
    {"mul", "hi u32", "T = T T", COST_PLAIN, WARP(multiply_high_u32)},
    {"mul", "hi s64", "T = T T", COST_PLAIN, WARP(multiply_high_s64)},
    {"mul", "hi u64", "T = T T", COST_PLAIN, WARP(multiply_high_u64)},
    {"mul", "hi s16|u16", "T = T T", COST_PLAIN, LANE(multiply_add)},
    {"mad", "lo " UP_TO_32_BITS, "T = T T T", COST_PLAIN, WARP(multiply_add_32)},
    {"mad", "lo s64|u64", "T = T T T", COST_PLAIN, WARP(multiply_add_64)},
    {"mad", "wide s32", "W = T T W", COST_PLAIN, WARP(multiply_add_wide_s32)},
    {"mad", "wide u32", "W = T T W", COST_PLAIN, WARP(multiply_add_wide_u32)},
    {"mad", "wide s16|u16", "W = T T W", COST_PLAIN, LANE(multiply_add)},
    {"mad", "hi " UP_TO_32_BITS "|s64|u64", "T = T T T", COST_PLAIN, LANE(multiply_add)},
    {"mad", "hi sat s32", "T = T T T", COST_PLAIN, LANE(multiply_add)},
    {"mul24", "lo|hi s32|u32", "T = T T", COST_PLAIN, LANE(multiply_add_24)},
    {"mad24", "lo|hi s32|u32", "T = T T T", COST_PLAIN, LANE(multiply_add_24)},
    {"mad24", "hi sat s32", "T = T T T", COST_PLAIN, LANE(multiply_add_24)},
    {"dp4a", "s32|u32 s32|u32", "u = T S u", COST_PLAIN, LANE(dot_product_4)},
    {"dp2a", "lo|hi s32|u32 s32|u32", "u = T S u", COST_PLAIN, LANE(dot_product_2)},

    {"div", "s32", "T = T T", COST_SPECIAL, WARP(divide_s32)},
    {"div", "u32", "T = T T", COST_SPECIAL, WARP(divide_u32)},
    {"div", "s64", "T = T T", COST_SPECIAL, WARP(divide_s64)},
    {"div", "u64", "T = T T", COST_SPECIAL, WARP(divide_u64)},
    {"div", "s16|u16", "T = T T", COST_SPECIAL, LANE(divide)},
    {"rem", "s32", "T = T T", COST_SPECIAL, WARP(remainder_s32)},
    {"rem", "u32", "T = T T", COST_SPECIAL, WARP(remainder_u32)},
    {"rem", "s64", "T = T T", COST_SPECIAL, WARP(remainder_s64)},
    {"rem", "u64", "T = T T", COST_SPECIAL, WARP(remainder_u64)},
    {"rem", "s16|u16", "T = T T", COST_SPECIAL, LANE(take_remainder)},

    {"min", "s32", "T = T T", COST_PLAIN, WARP(minimum_s32)},
    {"min", "u32", "T = T T", COST_PLAIN, WARP(minimum_u32)},
    {"min", "s64", "T = T T", COST_PLAIN, WARP(minimum_s64)},
    {"min", "u64", "T = T T", COST_PLAIN, WARP(minimum_u64)},
    {"min", "s16|u16|s16x2|u16x2", "T = T T", COST_PLAIN, LANE(minimum)},
    {"min", "relu s32|s16x2", "T = T T", COST_PLAIN, LANE(minimum)},
    {"max", "s32", "T = T T", COST_PLAIN, WARP(maximum_s32)},
    {"max", "u32", "T = T T", COST_PLAIN, WARP(maximum_u32)},
    {"max", "s64", "T = T T", COST_PLAIN, WARP(maximum_s64)},
    {"max", "u64", "T = T T", COST_PLAIN, WARP(maximum_u64)},
    {"max", "s16|u16|s16x2|u16x2", "T = T T", COST_PLAIN, LANE(maximum)},
    {"max", "relu s32|s16x2", "T = T T", COST_PLAIN, LANE(maximum)},

    {"add", "cc " CARRYING, "T c = T T", COST_PLAIN, LANE(add_carrying)},
    {"addc", CARRYING, "T = T T c", COST_PLAIN, LANE(add_carrying)},
    {"addc", "cc " CARRYING, "T c = T T c", COST_PLAIN, LANE(add_carrying)},
    {"sub", "cc " CARRYING, "T c = T T", COST_PLAIN, LANE(subtract_carrying)},
    {"subc", CARRYING, "T = T T c", COST_PLAIN, LANE(subtract_carrying)},
    {"subc", "cc " CARRYING, "T c = T T c", COST_PLAIN, LANE(subtract_carrying)},
    {"mad", "lo|hi cc " CARRYING, "T c = T T T", COST_PLAIN, LANE(multiply_add_carrying)},
    {"madc", "lo|hi " CARRYING, "T = T T T c", COST_PLAIN, LANE(multiply_add_carrying)},
    {"madc", "lo|hi cc " CARRYING, "T c = T T T c", COST_PLAIN, LANE(multiply_add_carrying)},
    {0},
};
