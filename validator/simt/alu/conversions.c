/* cvt. An integer result is extended to the width of its register. */
#include "validator/simt/alu/lanes.h"

LANEWISE(from_u8, u32, A(u32) & 0xFF)
LANEWISE(from_s8, i32, (int32_t)(A(u32) << 24) >> 24)
LANEWISE(from_u16, u32, A(u32) & 0xFFFF)
LANEWISE(from_s16, i32, (int32_t)(A(u32) << 16) >> 16)
LANEWISE(same_32, u32, A(u32))
LANEWISE(widen_u16, u64, A(u32) & 0xFFFF)
LANEWISE(widen_u32, u64, A(u32))
LANEWISE(widen_s32, i64, A(i32))
LANEWISE(narrow_64, u32, (uint32_t)A(u64))
LANEWISE(narrow_64_to_u16, u32, A(u64) & 0xFFFF)

LANEWISE(f32_of_s32, f32, (float)A(i32))
LANEWISE(f32_of_u32, f32, (float)A(u32))
LANEWISE(f32_of_f64, f32, (float)A(f64))
LANEWISE(f32_of_f16, f32, float_from_f16(A(u32)))
LANEWISE(f32_of_bf16, f32, float_from_bf16(A(u32)))
LANEWISE(f64_of_s32, f64, A(i32))
LANEWISE(f64_of_u32, f64, A(u32))
LANEWISE(f64_of_f32, f64, A(f32))
LANE_BY_LANE(f32_of_s64, f32, (float)A(i64))
LANE_BY_LANE(f64_of_s64, f64, (double)A(i64))
LANE_BY_LANE(f32_of_u64, f32, (float)A(u64))
LANE_BY_LANE(f64_of_u64, f64, (double)A(u64))
LANEWISE(f16_of_f64, u32, f16_from_float(float_rounded_to_odd(A(f64))))
LANEWISE(f16_of_f32, u32, f16_from_float(A(f32)))
LANEWISE(bf16_of_f32, u32, bf16_from_float(A(f32)))
LANEWISE(f16_pair_of_f32, u32, f16_from_float(A(f32)) << 16 | f16_from_float(B(f32)))
LANEWISE(bf16_pair_of_f32, u32, bf16_from_float(A(f32)) << 16 | bf16_from_float(B(f32)))

/* A card only cuts a NaN short, so one whose payload is all in the low bits becomes infinite. */
LANE_INLINE uint32_t tf32_rounded_away(uint32_t bits) {
    return choose(isnan(float_of_bits(bits)), bits, bits + 0x1000) & 0xFFFFE000;
}

LANE_INLINE uint32_t finite_tf32(uint32_t bits) {
    return choose((bits & 0x7FFFFFFF) == 0x7F800000, bits - 0x2000, bits);
}

LANEWISE(tf32_of_f32, u32, tf32_rounded_away(A(u32)))
LANEWISE(finite_tf32_of_f32, u32, finite_tf32(tf32_rounded_away(A(u32))))

LANEWISE(nearest_f32, u32, f32_from_float(nearbyintf(A(f32))))
LANEWISE(truncated_f32, u32, f32_from_float(truncf(A(f32))))
LANEWISE(floor_f32, u32, f32_from_float(floorf(A(f32))))
LANEWISE(ceiling_f32, u32, f32_from_float(ceilf(A(f32))))

LANE_INLINE uint32_t saturated_s32(float value) {
    bool fits = fabsf(value) < 0x1p31F;
    uint32_t truncated = (uint32_t)(int32_t)float_of_bits(choose(fits, bits_of_float(value), 0));
    return choose(value >= 0x1p31F, INT32_MAX, choose(value <= -0x1p31F, 0x80000000, truncated));
}

LANEWISE(truncated_s32, u32, saturated_s32(A(f32)))
LANEWISE(nearest_s32, u32, saturated_s32(nearbyintf(A(f32))))

static uint64_t largest_of(const AluType *type) {
    return low_bits(UINT64_MAX, (uint64_t)type->bits - (type->kind == ALU_TYPE_SIGNED));
}

static uint64_t least_of(const AluType *type) {
    return type->kind == ALU_TYPE_SIGNED ? ~largest_of(type) : 0;
}

static uint64_t saturated(const AluType *to, const AluType *from, uint64_t value) {
    if (from->kind == ALU_TYPE_SIGNED && (int64_t)value < 0)
        return (int64_t)value < (int64_t)least_of(to) ? least_of(to) : value;
    return value > largest_of(to) ? largest_of(to) : value;
}

static uint64_t integer_of_integer(AluLane *lane) {
    const AluType *to = lane->mode->types[0];
    if (has(lane, ALU_SAT))
        return saturated(to, lane->mode->types[1], lane->a);
    return extend(lane->a, to->bits, to->kind == ALU_TYPE_SIGNED);
}

/* Two saturated fields, a above b, and above them the low bits of c. */
static uint64_t pack_integers(AluLane *lane) {
    const AluType *to = lane->mode->types[0], *from = lane->mode->types[1];
    uint64_t upper = low_bits(saturated(to, from, lane->a), to->bits);
    uint64_t lower = low_bits(saturated(to, from, lane->b), to->bits);
    return (lane->c << to->bits | upper) << to->bits | lower;
}

/* In a cvt, ftz concerns only what is f32. */
static AluMode mode_for(const AluLane *lane, const AluType *type) {
    uint32_t ignored = type->format == &FLOAT_F32 ? 0 : ALU_FTZ;
    return (AluMode){.flags = lane->mode->flags & ~ignored, .rounding = lane->mode->rounding};
}

static double source(const AluLane *lane, uint64_t bits, int element) {
    const AluType *from = lane->mode->types[1];
    double value = float_decode(from->format, bits >> (element * from->bits / from->elements));
    /* On the way to f16 a card ignores ftz, which shows only when it rounds away from zero. */
    if (has(lane, ALU_FTZ) && from->format == &FLOAT_F32 && lane->mode->types[0]->format != &FLOAT_F16)
        value = float_flush(from->format, value);
    if (!has(lane, ALU_INTEGRAL))
        return value;
    switch (lane->mode->rounding) {
    case ROUND_TO_ZERO:
        return trunc(value);
    case ROUND_DOWN:
        return floor(value);
    case ROUND_UP:
        return ceil(value);
    default:
        return nearbyint(value);
    }
}

static uint64_t result(const AluLane *lane, double value, int element) {
    const AluType *to = lane->mode->types[0];
    if (!has(lane, ALU_FTZ) || to->format == &FLOAT_F32)
        return alu_float_result(lane, to, value, element);
    AluMode mode = mode_for(lane, to);
    return alu_float_result(&(AluLane){.mode = &mode}, to, value, element);
}

static uint64_t float_of_integer(AluLane *lane) {
    const AluMode *mode = lane->mode;
    bool is_negative = mode->types[1]->kind == ALU_TYPE_SIGNED && (int64_t)lane->a < 0;
    uint64_t magnitude = is_negative ? -lane->a : lane->a;
    return result(lane, float_from_integer(mode->types[0]->format, magnitude, is_negative, mode->rounding),
                  0);
}

/* It always saturates. NaN gives 0, or only the top bit when either side has 64 bits. */
static uint64_t integer_of_float(AluLane *lane) {
    const AluType *to = lane->mode->types[0];
    bool is_signed = to->kind == ALU_TYPE_SIGNED;
    double value = source(lane, lane->a, 0);
    if (isnan(value)) {
        bool is_wide = to->bits == 64 || lane->mode->types[1]->bits == 64;
        return is_wide ? extend(1ULL << (to->bits - 1), to->bits, is_signed) : 0;
    }
    if (value >= (double)largest_of(to))
        return largest_of(to);
    if (value <= (double)(int64_t)least_of(to))
        return least_of(to);
    return is_signed ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t float_of_float(AluLane *lane) {
    uint64_t bits = 0;
    for (int element = 0; element < lane->mode->types[0]->elements; element++)
        bits |= result(lane, source(lane, lane->a, element), element);
    return bits;
}

static uint64_t pair_of_floats(AluLane *lane) {
    return result(lane, source(lane, lane->a, 0), 1) | result(lane, source(lane, lane->b, 0), 0);
}

#define ABOVE_8_BITS "s16|s32|s64|u16|u32|u64"
#define INTEGER "s8|u8|" ABOVE_8_BITS
#define ROUNDING "rn|rz|rm|rp"
#define INTEGRAL "rni|rzi|rmi|rpi"
#define FP8 "e4m3x2|e5m2x2"
#define FP6_FP4 "e2m3x2|e3m2x2|e2m1x2"

const AluForm alu_conversion_forms[] = {
    {"cvt", "s64|u64 s32", "T = S", COST_PLAIN, WARP(widen_s32)},
    {"cvt", "s64|u64 u32", "T = S", COST_PLAIN, WARP(widen_u32)},
    {"cvt", "s64|u64 u16", "T = S", COST_PLAIN, WARP(widen_u16)},
    {"cvt", "s32|u32 s64|u64", "T = S", COST_PLAIN, WARP(narrow_64)},
    {"cvt", "u16 s64|u64", "T = S", COST_PLAIN, WARP(narrow_64_to_u16)},
    {"cvt", "s32|u32 s32|u32", "T = S", COST_PLAIN, WARP(same_32)},
    {"cvt", "s32|u32|u16 u16", "T = S", COST_PLAIN, WARP(from_u16)},
    {"cvt", "u16 s32|u32", "T = S", COST_PLAIN, WARP(from_u16)},
    {"cvt", "s32|u32|s16 s16", "T = S", COST_PLAIN, WARP(from_s16)},
    {"cvt", "s32|u32|s16|u16 u8", "T = S", COST_PLAIN, WARP(from_u8)},
    {"cvt", "s32|u32|s16 s8", "T = S", COST_PLAIN, WARP(from_s8)},
    {"cvt", INTEGER " " INTEGER, "T = S", COST_PLAIN, LANE(integer_of_integer)},
    /* Saturation is allowed only where it can matter. */
    {"cvt", "sat u8|u16|u32|u64 s8|s16|s32|s64", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s8|u8 s16|u16|s32|u32|s64|u64", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s16|u16 s32|u32|s64|u64", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s32|u32 s64|u64", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s8 u8", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s16 u16", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s32 u32", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "sat s64 u64", "T = S", COST_PLAIN, LANE(integer_of_integer)},
    {"cvt", "pack sat s16|u16 s32", "u = S S", COST_CONVERT, LANE(pack_integers)},
    {"cvt", "pack sat s8|u8|s4|u4|s2|u2 s32 b32", "u = S S R", COST_CONVERT, LANE(pack_integers)},

    {"cvt", "rn f32 s32", "T = S", COST_CONVERT, WARP(f32_of_s32)},
    {"cvt", "rn f32 u32", "T = S", COST_CONVERT, WARP(f32_of_u32)},
    {"cvt", "rn f32 s64", "T = S", COST_CONVERT, WARP(f32_of_s64)},
    {"cvt", "rn f32 u64", "T = S", COST_CONVERT, WARP(f32_of_u64)},
    {"cvt", "rn f64 u64", "T = S", COST_CONVERT, WARP(f64_of_u64)},
    {"cvt", "rn f64 s32", "T = S", COST_CONVERT, WARP(f64_of_s32)},
    {"cvt", "rn f64 u32", "T = S", COST_CONVERT, WARP(f64_of_u32)},
    {"cvt", "rn f64 s64", "T = S", COST_CONVERT, WARP(f64_of_s64)},
    {"cvt", ROUNDING " ftz? sat? f32 " INTEGER, "T = S", COST_CONVERT, LANE(float_of_integer)},
    {"cvt", ROUNDING " sat? f16|f64 " INTEGER, "T = S", COST_CONVERT, LANE(float_of_integer)},
    {"cvt", ROUNDING " bf16 " ABOVE_8_BITS, "T = S", COST_CONVERT, LANE(float_of_integer)},

    {"cvt", "rzi ftz? s32 f32", "T = S", COST_CONVERT, WARP(truncated_s32)},
    {"cvt", "rni ftz? s32 f32", "T = S", COST_CONVERT, WARP(nearest_s32)},
    {"cvt", INTEGRAL " ftz? sat? " INTEGER " f32", "T = S", COST_CONVERT, LANE(integer_of_float)},
    {"cvt", INTEGRAL " sat? " INTEGER " f16|f64", "T = S", COST_CONVERT, LANE(integer_of_float)},
    {"cvt", INTEGRAL " " ABOVE_8_BITS " bf16", "T = S", COST_CONVERT, LANE(integer_of_float)},

    {"cvt", "ftz? sat? f32 f32", "T = S", COST_CONVERT, WARP(same_32)},
    {"cvt", "rni ftz? sat? f32 f32", "T = S", COST_CONVERT, WARP(nearest_f32)},
    {"cvt", "rzi ftz? sat? f32 f32", "T = S", COST_CONVERT, WARP(truncated_f32)},
    {"cvt", "rmi ftz? sat? f32 f32", "T = S", COST_CONVERT, WARP(floor_f32)},
    {"cvt", "rpi ftz? sat? f32 f32", "T = S", COST_CONVERT, WARP(ceiling_f32)},
    {"cvt", INTEGRAL "? sat? f64 f64", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", INTEGRAL "? sat? f16 f16", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", INTEGRAL "? bf16 bf16", "T = S", COST_CONVERT, LANE(float_of_float)},

    {"cvt", "ftz? sat? f32 f16", "T = S", COST_CONVERT, WARP(f32_of_f16)},
    {"cvt", "ftz? f32 bf16", "T = S", COST_CONVERT, WARP(f32_of_bf16)},
    {"cvt", "ftz? f64 f32", "T = S", COST_CONVERT, WARP(f64_of_f32)},
    {"cvt", "ftz? sat f64 f32", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "sat? f64 f16", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "f64 bf16", "T = S", COST_CONVERT, LANE(float_of_float)},

    {"cvt", ROUNDING " ftz? sat? f32 f64", "T = S", COST_CONVERT, WARP(f32_of_f64), .doubling = {1}},
    {"cvt", "rn f16 f32", "T = S", COST_CONVERT, WARP(f16_of_f32)},
    {"cvt", "rn f16 f64", "T = S", COST_CONVERT, WARP(f16_of_f64)},
    {"cvt", "rna tf32 f32", "T = S", COST_CONVERT, WARP(tf32_of_f32)},
    {"cvt", "rn bf16 f32", "T = S", COST_CONVERT, WARP(bf16_of_f32)},
    {"cvt", "rn f16x2 f32", "T = S S", COST_CONVERT, WARP(f16_pair_of_f32)},
    {"cvt", "rn bf16x2 f32", "T = S S", COST_CONVERT, WARP(bf16_pair_of_f32)},
    {"cvt", ROUNDING " ftz? sat? f16 f32", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", ROUNDING " ftz? bf16 f32", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", ROUNDING " sat? f16 f64", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", ROUNDING " bf16 f64", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", ROUNDING "? bf16 f16", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", ROUNDING "? f16 bf16", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "rn|rz relu? satfinite? f16|bf16 f32", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "rn|rz relu? satfinite? f16x2|bf16x2 f32", "T = S S", COST_CONVERT, LANE(pair_of_floats)},
    {"cvt", "rna satfinite tf32 f32", "T = S", COST_CONVERT, WARP(finite_tf32_of_f32)},
    {"cvt", "rn|rz relu? tf32 f32", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "rn|rz relu? satfinite tf32 f32", "T = S", COST_CONVERT, LANE(float_of_float),
     .target = "sm_120a"},

    {"cvt", "rn satfinite relu? " FP8 " f32", "T = S S", COST_CONVERT, LANE(pair_of_floats)},
    {"cvt", "rn satfinite relu? " FP8 " f16x2", "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "rn relu? f16x2 " FP8, "T = S", COST_CONVERT, LANE(float_of_float)},
    {"cvt", "rn satfinite relu? " FP6_FP4 " f32", "T = S S", COST_CONVERT, LANE(pair_of_floats),
     .target = "sm_120a"},
    {"cvt", "rn relu? f16x2 " FP6_FP4, "T = S", COST_CONVERT, LANE(float_of_float), .target = "sm_120a"},
    {"cvt", "rz|rp satfinite? ue8m0x2 f32", "T = S S", COST_CONVERT, LANE(pair_of_floats),
     .target = "sm_120a"},
    {"cvt", "rz|rp satfinite? ue8m0x2 bf16x2", "T = S", COST_CONVERT, LANE(float_of_float),
     .target = "sm_120a"},
    {"cvt", "rn bf16x2 ue8m0x2", "T = S", COST_CONVERT, LANE(float_of_float), .target = "sm_120a"},
    {0},
};
