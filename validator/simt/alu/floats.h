/* Floating-point formats narrower than a double, to and from their bits. A NaN comes out as the card's
 * canonical one: every bit set but the sign. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    ROUND_NEAREST_EVEN,
    ROUND_TO_ZERO,
    ROUND_DOWN,
    ROUND_UP,
    ROUND_NEAREST_AWAY,
} Rounding;

typedef enum {
    FLOAT_IEEE,          /* The top exponent holds the infinities and NaNs. */
    FLOAT_NO_INFINITY,   /* Only the last code is NaN. */
    FLOAT_ALL_FINITE,    /* Every code is a number. */
    FLOAT_POWERS_OF_TWO, /* No sign, zero or infinity, and the last code is NaN. */
} FloatCodes;

typedef struct {
    int exponent_bits, mantissa_bits;
    FloatCodes codes;
    int padding_bits; /* Unused, below the mantissa. */
} FloatFormat;

extern const FloatFormat FLOAT_F64, FLOAT_F32, FLOAT_TF32, FLOAT_F16, FLOAT_BF16, FLOAT_E5M2, FLOAT_E4M3,
    FLOAT_E3M2, FLOAT_E2M3, FLOAT_E2M1, FLOAT_UE8M0;

/* Exact. Bits above the format's are ignored. */
double float_decode(const FloatFormat *format, uint64_t bits);

/* With `saturate`, what would be infinite is the largest finite value instead. */
uint64_t float_encode(const FloatFormat *format, double value, Rounding rounding, bool saturate);

/* The integer, rounded to as many digits as the format has. */
double float_from_integer(const FloatFormat *format, uint64_t magnitude, bool is_negative, Rounding rounding);

double float_least_normal(const FloatFormat *format);

/* A zero of the same sign if the value is subnormal in this format. */
double float_flush(const FloatFormat *format, double value);

/* The rest has no branches, so that loops over a warp's lanes vectorise. */
#define LANE_INLINE static inline __attribute__((always_inline))

LANE_INLINE uint32_t bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

LANE_INLINE float float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

LANE_INLINE uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

LANE_INLINE double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

LANE_INLINE uint32_t choose(bool condition, uint32_t if_true, uint32_t if_false) {
    return condition ? if_true : if_false;
}

LANE_INLINE uint32_t f32_from_float(float value) {
    return choose(isnan(value), 0x7FFFFFFF, bits_of_float(value));
}

/* Of the low 16 bits. */
LANE_INLINE float float_from_f16(uint32_t half) {
    uint32_t shifted = (half & 0x7FFF) << 13;
    uint32_t normal = shifted + ((127 - 15) << 23);
    uint32_t subnormal = bits_of_float(float_of_bits(normal + (1 << 23)) - 0x1p-14F);
    uint32_t magnitude = choose(shifted < 0x400 << 13, subnormal, normal);
    return float_of_bits((half & 0x8000) << 16 | magnitude | choose(shifted >= 0x7C00 << 13, 0x7F800000, 0));
}

LANE_INLINE uint32_t f16_from_float(float value) {
    uint32_t bits = bits_of_float(value), magnitude = bits & 0x7FFFFFFF;
    uint32_t normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    /* Beside 0.5, a float's last place is a subnormal half's. */
    uint32_t subnormal = bits_of_float(fabsf(value) + 0.5F) - bits_of_float(0.5F);
    uint32_t rounded = choose(fabsf(value) < 0x1p-14F, subnormal, choose(normal > 0x7C00, 0x7C00, normal));
    return choose(isnan(value), 0x7FFF, (bits >> 16 & 0x8000) | rounded);
}

LANE_INLINE float float_from_bf16(uint32_t half) {
    return float_of_bits(half << 16);
}

LANE_INLINE uint32_t bf16_from_float(float value) {
    uint32_t bits = bits_of_float(value);
    return choose(isnan(value), 0x7FFF, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* An inexact sum gets an odd last bit, so that rounding it again to fewer digits is as good as rounding the
 * exact sum once. */
LANE_INLINE double sum_rounded_to_odd(double left, double right) {
    double sum = left + right, right_part = sum - left;
    double error = (left - (sum - right_part)) + (right - right_part);
    uint64_t bits = bits_of_double(sum);
    uint64_t odd = (bits - ((bits ^ bits_of_double(error)) >> 63)) | 1;
    return double_of_bits(fabs(error) > 0 ? odd : bits);
}

LANE_INLINE float float_rounded_to_odd(double value) {
    float nearest = (float)value;
    float excess = (float)((fabs((double)nearest) - fabs(value)) * 0x1p200);
    uint32_t bits = bits_of_float(nearest);
    return float_of_bits(choose(fabsf(excess) > 0, (bits - choose(excess > 0, 1, 0)) | 1, bits));
}
