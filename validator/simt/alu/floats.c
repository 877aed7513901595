#include "validator/simt/alu/floats.h"

const FloatFormat FLOAT_F64 = {11, 52, FLOAT_IEEE, 0};
const FloatFormat FLOAT_F32 = {8, 23, FLOAT_IEEE, 0};
const FloatFormat FLOAT_TF32 = {8, 10, FLOAT_IEEE, 13};
const FloatFormat FLOAT_F16 = {5, 10, FLOAT_IEEE, 0};
const FloatFormat FLOAT_BF16 = {8, 7, FLOAT_IEEE, 0};
const FloatFormat FLOAT_E5M2 = {5, 2, FLOAT_IEEE, 0};
const FloatFormat FLOAT_E4M3 = {4, 3, FLOAT_NO_INFINITY, 0};
const FloatFormat FLOAT_E3M2 = {3, 2, FLOAT_ALL_FINITE, 0};
const FloatFormat FLOAT_E2M3 = {2, 3, FLOAT_ALL_FINITE, 0};
const FloatFormat FLOAT_E2M1 = {2, 1, FLOAT_ALL_FINITE, 0};
const FloatFormat FLOAT_UE8M0 = {8, 0, FLOAT_POWERS_OF_TWO, 0};

enum {
    DOUBLE_MANTISSA_BITS = 52,
    DOUBLE_BIAS = 1023
};

static double power_of_two(int exponent) {
    return double_of_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS);
}

static int least_normal_exponent(const FloatFormat *format) {
    return (format->codes == FLOAT_POWERS_OF_TWO ? 1 : 2) - (1 << (format->exponent_bits - 1));
}

double float_least_normal(const FloatFormat *format) {
    return power_of_two(least_normal_exponent(format));
}

/* A code is a value's exponent and mantissa, without its sign. */
static uint64_t last_code(const FloatFormat *format) {
    return (1ULL << (format->exponent_bits + format->mantissa_bits)) - 1;
}

static uint64_t largest_finite_code(const FloatFormat *format) {
    if (format->codes == FLOAT_IEEE)
        return last_code(format) - (1ULL << format->mantissa_bits);
    return last_code(format) - (format->codes != FLOAT_ALL_FINITE);
}

double float_decode(const FloatFormat *format, uint64_t bits) {
    if (format == &FLOAT_F64)
        return double_of_bits(bits);
    bits >>= format->padding_bits;
    uint64_t code = bits & last_code(format), largest = largest_finite_code(format);
    if (format->codes == FLOAT_POWERS_OF_TWO)
        return code > largest ? NAN : power_of_two((int)code + least_normal_exponent(format));
    double sign = bits & (last_code(format) + 1) ? -1 : 1;
    if (code > largest)
        return format->codes == FLOAT_IEEE && code == largest + 1 ? sign * INFINITY : copysign(NAN, sign);
    uint64_t binade = code >> format->mantissa_bits;
    binade -= binade > 0;
    double significand = (double)(code - (binade << format->mantissa_bits));
    return sign * significand *
           power_of_two((int)binade + least_normal_exponent(format) - format->mantissa_bits);
}

/* magnitude / 2^shift, for a shift of 1 to 63. */
static uint64_t shift_and_round(uint64_t magnitude, int shift, bool is_negative, Rounding rounding) {
    uint64_t kept = magnitude >> shift, rest = magnitude - (kept << shift), half = 1ULL << (shift - 1);
    switch (rounding) {
    case ROUND_NEAREST_EVEN:
        return kept + (rest + (kept & 1) > half);
    case ROUND_NEAREST_AWAY:
        return kept + (rest >= half);
    case ROUND_TO_ZERO:
        return kept;
    default:
        return kept + (rest != 0 && is_negative == (rounding == ROUND_DOWN));
    }
}

/* The code of a value that is not NaN, as if the format's exponent had no upper limit. */
static uint64_t unbounded_code(const FloatFormat *format, double value, Rounding rounding) {
    uint64_t bits = bits_of_double(fabs(value)), leading_one = 1ULL << DOUBLE_MANTISSA_BITS;
    int exponent = (int)(bits >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS;
    uint64_t significand = bits < leading_one ? bits : (bits & (leading_one - 1)) | leading_one;
    int binade = exponent - least_normal_exponent(format);
    int shift = DOUBLE_MANTISSA_BITS - format->mantissa_bits - (binade < 0 ? binade : 0);
    uint64_t rounded = shift_and_round(significand, shift > 63 ? 63 : shift, value < 0, rounding);
    return ((uint64_t)(binade < 0 ? 0 : binade) << format->mantissa_bits) + rounded;
}

static uint64_t encode_power_of_two(const FloatFormat *format, double value, Rounding rounding,
                                    bool saturate) {
    uint64_t code = unbounded_code(format, fabs(value), rounding), largest = largest_finite_code(format);
    code -= code > 0; /* Code 0 is the least power, not zero. */
    return code > largest ? largest + !saturate : code;
}

uint64_t float_encode(const FloatFormat *format, double value, Rounding rounding, bool saturate) {
    if (format == &FLOAT_F64)
        return bits_of_double(value);
    if (isnan(value))
        return last_code(format) << format->padding_bits;
    if (format->codes == FLOAT_POWERS_OF_TWO)
        return encode_power_of_two(format, value, rounding, saturate);
    uint64_t code = unbounded_code(format, value, rounding), largest = largest_finite_code(format);
    if (code > largest) {
        bool rounds_inward = rounding == ROUND_TO_ZERO || rounding == (value < 0 ? ROUND_UP : ROUND_DOWN);
        bool stays_finite = saturate || format->codes == FLOAT_ALL_FINITE || (rounds_inward && !isinf(value));
        code = largest + !stays_finite;
    }
    return (code | (signbit(value) ? last_code(format) + 1 : 0)) << format->padding_bits;
}

double float_from_integer(const FloatFormat *format, uint64_t magnitude, bool is_negative,
                          Rounding rounding) {
    int excess = 63 - __builtin_clzll(magnitude | 1) - format->mantissa_bits;
    double value = (double)magnitude;
    if (excess > 0)
        value = (double)shift_and_round(magnitude, excess, is_negative, rounding) * power_of_two(excess);
    return is_negative ? -value : value;
}

double float_flush(const FloatFormat *format, double value) {
    return fabs(value) < power_of_two(least_normal_exponent(format)) ? copysign(0, value) : value;
}
