/* Arithmetic in f32 and f64. An approximate instruction gives the rounded true value, which lies within the
 * error that the PTX ISA allows a card, and keeps the card's limits of range. */
#include "validator/simt/alu/lanes.h"

#define FLOAT_LANEWISE(name, expression) LANEWISE(name, u32, f32_from_float(expression))

FLOAT_LANEWISE(add_f32, A(f32) + B(f32))
FLOAT_LANEWISE(subtract_f32, A(f32) - B(f32))
FLOAT_LANEWISE(multiply_f32, A(f32) * B(f32))
FLOAT_LANEWISE(fused_f32, fmaf(A(f32), B(f32), C(f32)))
FLOAT_LANEWISE(divide_f32, A(f32) / B(f32))
FLOAT_LANEWISE(reciprocal_f32, 1 / A(f32))
FLOAT_LANEWISE(root_f32, sqrtf(A(f32)))
FLOAT_LANEWISE(reciprocal_root_f32, 1 / sqrtf(A(f32)))
LANEWISE(negate_f32, f32, -A(f32))
LANEWISE(absolute_f32, f32, fabsf(A(f32)))
LANEWISE(copy_sign_f32, f32, copysignf(B(f32), A(f32)))

LANEWISE(add_f64, f64, A(f64) + B(f64))
LANEWISE(subtract_f64, f64, A(f64) - B(f64))
LANEWISE(multiply_f64, f64, A(f64) * B(f64))
LANEWISE(fused_f64, f64, fma(A(f64), B(f64), C(f64)))
LANEWISE(divide_f64, f64, A(f64) / B(f64))
LANEWISE(reciprocal_f64, f64, 1 / A(f64))
LANEWISE(root_f64, f64, sqrt(A(f64)))
LANEWISE(reciprocal_root_f64, f64, 1 / sqrt(A(f64)))
LANEWISE(negate_f64, f64, -A(f64))
LANEWISE(absolute_f64, f64, fabs(A(f64)))
LANEWISE(copy_sign_f64, f64, copysign(B(f64), A(f64)))

/* Every expf has one, and to switch the processor's rounding costs as much as fifty additions. Negated twice,
 * a sum that cancels is -0. */
LANE_INLINE float fused_rounding_down(float a, float b, float c) {
    double sum = -sum_rounded_to_odd(-(double)a * b, -c);
    float nearest = (float)sum, excess = (float)((nearest - sum) * 0x1p200);
    uint32_t bits = bits_of_float(nearest);
    return float_of_bits(choose(excess > 0, choose(bits >> 31, bits + 1, bits - 1), bits));
}

FLOAT_LANEWISE(fused_down_f32, fused_rounding_down(A(f32), B(f32), C(f32)))

LANE_INLINE double lesser_f64(double left, double right) {
    double if_equal = double_of_bits(bits_of_double(left) | bits_of_double(right));
    double lesser = left < right ? left : right;
    lesser = isnan(right) ? left : lesser;
    return left == right ? if_equal : lesser;
}

FLOAT_LANEWISE(minimum_f32, lesser_f32(A(f32), B(f32)))
FLOAT_LANEWISE(maximum_f32, greater_f32(A(f32), B(f32)))
LANEWISE(minimum_or_nan, u32,
         choose(isunordered(A(f32), B(f32)), 0x7FFFFFFF, bits_of_float(lesser_f32(A(f32), B(f32)))))
LANEWISE(maximum_or_nan, u32,
         choose(isunordered(A(f32), B(f32)), 0x7FFFFFFF, bits_of_float(greater_f32(A(f32), B(f32)))))
LANEWISE(minimum_f64, f64, lesser_f64(A(f64), B(f64)))
LANEWISE(maximum_f64, f64, -lesser_f64(-A(f64), -B(f64)))

/* A card multiplies by the reciprocal, which above 2^126 is flushed to zero. */
LANE_INLINE float approximate_quotient(float dividend, float divisor) {
    bool is_huge = fabsf(divisor) > 0x1p126F;
    return dividend /
           float_of_bits(choose(is_huge, bits_of_float(divisor * INFINITY), bits_of_float(divisor)));
}

/* Every expf comes here, so it has a series that vectorises. */
LANE_INLINE float power_of_two(float exponent) {
    const double shifter = 0x1.8p52; /* Adding it leaves the nearest integer in the low bits. */
    float bounded = exponent < -200 ? -200 : exponent;
    bounded = bounded > 200 ? 200 : bounded;
    double shifted = bounded + shifter, x = (bounded - (shifted - shifter)) * M_LN2;
    double tail = 1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720 + x * (1.0 / 5040)));
    double series = 1 + x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * tail)));
    return (float)(series * double_of_bits((bits_of_double(shifted) + 1023) << 52));
}

/* A card first turns the angle into revolutions, in f32, and so loses accuracy as the angle grows. */
LANE_INLINE double reduced_angle(float angle) {
    double revolutions = double_of_bits(bits_of_double((double)angle * (float)(0.5 / M_PI)) >> 29 << 29);
    return 2 * M_PI * (revolutions - rint(revolutions));
}

FLOAT_LANEWISE(divide_approximately, approximate_quotient(A(f32), B(f32)))
FLOAT_LANEWISE(exponential, power_of_two(A(f32)))
LANE_BY_LANE(logarithm, u32, f32_from_float(log2f(A(f32))))
LANE_BY_LANE(sine, u32, f32_from_float((float)sin(reduced_angle(A(f32)))))
LANE_BY_LANE(cosine, u32, f32_from_float((float)cos(reduced_angle(A(f32)))))
LANE_BY_LANE(hyperbolic_tangent, u32, f32_from_float(tanhf(A(f32))))

/* The seeds of double-precision routines read and write only a double's upper word. */
LANE_INLINE double upper_word(double value) {
    uint64_t bits = bits_of_double(value);
    return double_of_bits(bits & (bits & 0x7FF0000000000000 ? 0xFFFFFFFF00000000 : 0x8000000000000000));
}

LANEWISE(seed_reciprocal, f64, upper_word(1 / upper_word(A(f64))))
LANEWISE(seed_reciprocal_root, f64, upper_word(1 / sqrt(upper_word(A(f64)))))

#define ROUNDING "rn|rz|rm|rp"

const AluForm alu_float_forms[] = {
    {"add", ROUNDING "? ftz? sat? f32", "T = T T", COST_ONE_FLOP, WARP(add_f32)},
    {"sub", ROUNDING "? ftz? sat? f32", "T = T T", COST_ONE_FLOP, WARP(subtract_f32)},
    {"mul", ROUNDING "? ftz? sat? f32", "T = T T", COST_ONE_FLOP, WARP(multiply_f32), .doubling = {1}},
    {"fma", "rm ftz? f32", "T = T T T", COST_TWO_FLOPS, WARP(fused_down_f32), .rounds_itself = true,
     .doubling = {1, 0, 1}},
    {"fma", ROUNDING " ftz? sat? f32", "T = T T T", COST_TWO_FLOPS, WARP(fused_f32), .doubling = {1, 0, 1}},
    {"mad", ROUNDING " ftz? sat? f32", "T = T T T", COST_TWO_FLOPS, WARP(fused_f32), .doubling = {1, 0, 1}},
    {"min", "ftz? f32", "T = T T", COST_ONE_FLOP, WARP(minimum_f32)},
    {"max", "ftz? f32", "T = T T", COST_ONE_FLOP, WARP(maximum_f32)},
    {"min", "ftz? NaN f32", "T = T T", COST_ONE_FLOP, WARP(minimum_or_nan)},
    {"max", "ftz? NaN f32", "T = T T", COST_ONE_FLOP, WARP(maximum_or_nan)},
    {"neg", "ftz? f32", "T = T", COST_PLAIN, WARP(negate_f32)},
    {"abs", "ftz? f32", "T = T", COST_PLAIN, WARP(absolute_f32)},
    {"copysign", "f32", "T = T T", COST_PLAIN, WARP(copy_sign_f32)},
    {"div", ROUNDING "|full ftz? f32", "T = T T", COST_SPECIAL, WARP(divide_f32), .doubling = {1}},
    {"div", "approx ftz? f32", "T = T T", COST_SPECIAL, WARP(divide_approximately)},
    {"rcp", ROUNDING "|approx ftz? f32", "T = T", COST_SPECIAL, WARP(reciprocal_f32), .doubling = {-1}},
    {"sqrt", ROUNDING "|approx ftz? f32", "T = T", COST_SPECIAL, WARP(root_f32)},
    {"rsqrt", "approx ftz? f32", "T = T", COST_SPECIAL, WARP(reciprocal_root_f32)},
    {"ex2", "approx ftz? f32", "T = T", COST_SPECIAL, WARP(exponential)},
    {"lg2", "approx ftz? f32", "T = T", COST_SPECIAL, WARP(logarithm)},
    {"sin", "approx ftz? f32", "T = T", COST_SPECIAL, WARP(sine)},
    {"cos", "approx ftz? f32", "T = T", COST_SPECIAL, WARP(cosine)},
    {"tanh", "approx f32", "T = T", COST_SPECIAL, WARP(hyperbolic_tangent)},

    {"add", ROUNDING "? f64", "T = T T", COST_ONE_FLOP, WARP(add_f64)},
    {"sub", ROUNDING "? f64", "T = T T", COST_ONE_FLOP, WARP(subtract_f64)},
    {"mul", ROUNDING "? f64", "T = T T", COST_ONE_FLOP, WARP(multiply_f64)},
    {"fma", ROUNDING " f64", "T = T T T", COST_TWO_FLOPS, WARP(fused_f64)},
    {"mad", ROUNDING " f64", "T = T T T", COST_TWO_FLOPS, WARP(fused_f64)},
    {"min", "f64", "T = T T", COST_ONE_FLOP, WARP(minimum_f64)},
    {"max", "f64", "T = T T", COST_ONE_FLOP, WARP(maximum_f64)},
    {"neg", "f64", "T = T", COST_PLAIN, WARP(negate_f64)},
    {"abs", "f64", "T = T", COST_PLAIN, WARP(absolute_f64)},
    {"copysign", "f64", "T = T T", COST_PLAIN, WARP(copy_sign_f64)},
    {"div", ROUNDING " f64", "T = T T", COST_SPECIAL, WARP(divide_f64)},
    {"rcp", ROUNDING " f64", "T = T", COST_SPECIAL, WARP(reciprocal_f64)},
    {"rcp", "approx ftz f64", "T = T", COST_SPECIAL, WARP(seed_reciprocal)},
    {"sqrt", ROUNDING " f64", "T = T", COST_SPECIAL, WARP(root_f64)},
    {"rsqrt", "approx f64", "T = T", COST_SPECIAL, WARP(reciprocal_root_f64)},
    {"rsqrt", "approx ftz f64", "T = T", COST_SPECIAL, WARP(seed_reciprocal_root)},
    {0},
};
