/* Making inputs and judging outputs, element by element. This file is both C and CUDA, and makes inputs with
 * integer and exactly rounded arithmetic alone, so a seed gives the same bytes on every engine. */
#pragma once

#include "kernels/harness/elements.h"

#ifdef __CUDACC__
#define HARNESS_FUNCTION static __device__ inline
#else
#include <math.h>
#include <stdbool.h>
#include <string.h>
#define HARNESS_FUNCTION static inline __attribute__((always_inline))
#endif

typedef unsigned long long Bits;

enum {
    EDITED_ELEMENTS = 3
};

typedef struct {
    ElementType type;
    Bits count;
    Distribution distribution;
    Bits seed;
    /* These elements come from another seed, for data that differs in a few places only. An index past the
     * end edits nothing. */
    Bits edited[EDITED_ELEMENTS];
    Bits columns;
} InputRecipe;

/* How a float narrower than float32 is laid out. */
typedef struct {
    int exponent_bits, fraction_bits;
    unsigned largest; /* The bits of the largest finite magnitude. */
} SmallFloat;

HARNESS_FUNCTION int bytes_of_element(ElementType type) {
    switch (type) {
    case ELEMENT_F64:
    case ELEMENT_I64:
        return 8;
    case ELEMENT_F32:
    case ELEMENT_I32:
    case ELEMENT_U32:
        return 4;
    case ELEMENT_F16:
    case ELEMENT_BF16:
        return 2;
    default:
        return 1;
    }
}

HARNESS_FUNCTION bool is_integer_element(ElementType type) {
    return type >= ELEMENT_I8;
}

HARNESS_FUNCTION SmallFloat small_float_of(ElementType type) {
    const SmallFloat f16 = {5, 10, 0x7BFF};
    const SmallFloat bf16 = {8, 7, 0x7F7F};
    const SmallFloat e4m3 = {4, 3, 0x7E};
    const SmallFloat e5m2 = {5, 2, 0x7B};
    if (type == ELEMENT_F16 || type == ELEMENT_BF16)
        return type == ELEMENT_F16 ? f16 : bf16;
    return type == ELEMENT_E4M3 ? e4m3 : e5m2;
}

HARNESS_FUNCTION unsigned bits_of_float(float value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HARNESS_FUNCTION float float_of_bits(unsigned bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Multiplying by this gives a float32 the exponent field of the small format, subnormals included. */
HARNESS_FUNCTION float rebias_factor(SmallFloat format) {
    return float_of_bits(((1U << (format.exponent_bits - 1)) - 1) << 23);
}

/* Rounds to the nearest, ties to even, and saturates. */
HARNESS_FUNCTION unsigned encode_small_float(SmallFloat format, float value) {
    int dropped = 23 - format.fraction_bits;
    unsigned wide = bits_of_float(fabsf(value) * rebias_factor(format));
    unsigned magnitude = (wide + (1U << (dropped - 1)) - 1 + (wide >> dropped & 1)) >> dropped;
    unsigned sign = bits_of_float(value) >> 31 << (format.exponent_bits + format.fraction_bits);
    return sign | (magnitude < format.largest ? magnitude : format.largest);
}

HARNESS_FUNCTION float decode_small_float(SmallFloat format, unsigned bits) {
    unsigned sign = 1U << (format.exponent_bits + format.fraction_bits);
    unsigned magnitude = bits & (sign - 1);
    bool is_infinite = magnitude == format.largest + 1 && magnitude != sign - 1;
    if (magnitude > format.largest)
        return float_of_bits(is_infinite ? (bits & sign ? 0xFF800000 : 0x7F800000) : 0x7FC00000);
    float value = float_of_bits(magnitude << (23 - format.fraction_bits)) / rebias_factor(format);
    return bits & sign ? -value : value;
}

HARNESS_FUNCTION Bits encode_real(ElementType type, double value) {
    if (type == ELEMENT_F32)
        return bits_of_float((float)value);
    if (is_integer_element(type))
        return (Bits)(long long)rint(value);
    if (type != ELEMENT_F64)
        return encode_small_float(small_float_of(type), (float)value);
    Bits bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HARNESS_FUNCTION double decode_element(ElementType type, Bits bits) {
    double value;
    switch (type) {
    case ELEMENT_F32:
        return float_of_bits((unsigned)bits);
    case ELEMENT_F64:
        memcpy(&value, &bits, sizeof value);
        return value;
    case ELEMENT_I8:
        return (signed char)bits;
    case ELEMENT_U8:
        return (unsigned char)bits;
    case ELEMENT_I32:
        return (int)bits;
    case ELEMENT_U32:
        return (unsigned)bits;
    case ELEMENT_I64:
        return (double)(long long)bits;
    default:
        return decode_small_float(small_float_of(type), (unsigned)bits);
    }
}

HARNESS_FUNCTION Bits load_element(ElementType type, const void *elements, Bits index) {
    switch (bytes_of_element(type)) {
    case 8:
        return ((const Bits *)elements)[index];
    case 4:
        return ((const unsigned *)elements)[index];
    case 2:
        return ((const unsigned short *)elements)[index];
    default:
        return ((const unsigned char *)elements)[index];
    }
}

HARNESS_FUNCTION void store_element(ElementType type, void *elements, Bits index, Bits bits) {
    switch (bytes_of_element(type)) {
    case 8:
        ((Bits *)elements)[index] = bits;
        break;
    case 4:
        ((unsigned *)elements)[index] = (unsigned)bits;
        break;
    case 2:
        ((unsigned short *)elements)[index] = (unsigned short)bits;
        break;
    default:
        ((unsigned char *)elements)[index] = (unsigned char)bits;
    }
}

/* Every bit of an element set: what poisoned memory holds. */
HARNESS_FUNCTION Bits element_mask(ElementType type) {
    return ~0ULL >> (64 - 8 * bytes_of_element(type));
}

/* SplitMix64, which can jump to any index. */
HARNESS_FUNCTION Bits random_at(Bits seed, Bits index) {
    Bits bits = seed + (index + 1) * 0x9E3779B97F4A7C15ULL;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL;
    return bits ^ bits >> 31;
}

/* A distribution in the form that makes each draw cheap. Floats that are evenly spaced in their bits are
 * evenly spread over the decades, so a wide draw needs no exponential. */
typedef struct {
    long long first;
    Bits choices;
    float low, width;
} Draws;

HARNESS_FUNCTION Draws draws_of(const Distribution *distribution) {
    Draws draws = {0, 0, (float)distribution->low, (float)(distribution->high - distribution->low)};
    if (distribution->kind == VALUES_WIDE) {
        draws.first = bits_of_float(draws.low);
        draws.choices = bits_of_float((float)distribution->high) - (Bits)draws.first + 1;
    } else if (distribution->kind == VALUES_INTEGER) {
        draws.first = (long long)distribution->low;
        draws.choices = (Bits)((long long)distribution->high - draws.first) + 1;
    }
    return draws;
}

HARNESS_FUNCTION float spiked_fraction(Bits random) {
    unsigned sixteenth = random % 256 == 0 ? 15 : 0;
    return (float)(sixteenth << 20 | (unsigned)(random >> 44)) * (1.0F / (1 << 24));
}

HARNESS_FUNCTION Bits drawn_element(const InputRecipe *recipe, const Draws *draws, Bits random) {
    long long drawn = draws->first + (long long)((random >> 32) * draws->choices >> 32);

    float value = (float)drawn;
    if (recipe->distribution.kind == VALUES_WIDE)
        value = float_of_bits((unsigned)drawn | (unsigned)random << 31);
    else if (recipe->distribution.kind == VALUES_UNIFORM)
        value = fmaf((float)(unsigned)(random >> 40) * (1.0F / (1 << 24)), draws->width, draws->low);
    else if (recipe->distribution.kind == VALUES_SPIKED)
        value = fmaf(spiked_fraction(random), draws->width, draws->low);
    else if (is_integer_element(recipe->type))
        return (Bits)drawn & element_mask(recipe->type);
    if (recipe->type == ELEMENT_F32)
        return bits_of_float(value);
    return encode_real(recipe->type, value) & element_mask(recipe->type);
}

HARNESS_FUNCTION float fraction_at(Bits seed, Bits index) {
    return (float)(unsigned)(random_at(seed, index) >> 40) * (1.0F / (1 << 24));
}

/* Rows put their peak on each column in turn, from both ends. */
HARNESS_FUNCTION float peaked_value(const InputRecipe *recipe, const Draws *draws, Bits index) {
    Bits row = index / recipe->columns, inward = row / 2 % recipe->columns;
    bool is_peak = index % recipe->columns == (row % 2 ? inward : recipe->columns - 1 - inward);
    return is_peak ? (float)recipe->distribution.high
                   : fmaf(0.5F * fraction_at(recipe->seed, index), draws->width, draws->low);
}

/* The values lie on 1,024 steps, so that their sums are exact. Adding one value again and again would
 * otherwise round the same way each time, which the tolerances of sums do not allow for. */
HARNESS_FUNCTION float value_in_run(const InputRecipe *recipe, const Draws *draws, Bits index) {
    const Bits length = 11, columns = recipe->columns < length ? recipe->count : recipe->columns;
    Bits row = index / columns, run = index % columns / length, place = index % columns % length;
    Bits kind = (run + row) % 5;
    if (kind == 0 && recipe->distribution.low <= 0 && recipe->distribution.high >= 0)
        return (columns == recipe->count ? run : row) % 2 ? 0.0F : -0.0F;
    Bits level = (random_at(recipe->seed, kind == 4 ? index : index - place) >> 32) % (1024 - length);
    Bits rise = kind == 2 ? place : kind == 3 ? length - place : 0;
    return fmaf((float)(level + rise) * (1.0F / 1024), draws->width, draws->low);
}

HARNESS_FUNCTION float value_by_place(const InputRecipe *recipe, const Draws *draws, Bits index) {
    if (recipe->distribution.kind == VALUES_PEAKED)
        return peaked_value(recipe, draws, index);
    if (recipe->distribution.kind == VALUES_RUNS)
        return value_in_run(recipe, draws, index);
    bool is_end = (index + 1) % recipe->columns <= 1;
    return (float)(is_end ? recipe->distribution.high : recipe->distribution.low);
}

HARNESS_FUNCTION Bits input_element(const InputRecipe *recipe, const Draws *draws, Bits index) {
    if (recipe->distribution.kind >= VALUES_PEAKED)
        return encode_real(recipe->type, value_by_place(recipe, draws, index)) & element_mask(recipe->type);
    bool is_edited = false;
    for (int i = 0; i < EDITED_ELEMENTS; i++)
        is_edited |= index == recipe->edited[i];
    return drawn_element(recipe, draws, random_at(is_edited ? ~recipe->seed : recipe->seed, index));
}

/* The layout of kassay_reference.h's Expected. */
typedef struct {
    double value, tolerance;
} ExpectedElement;

/* Written so that NaN never passes. */
HARNESS_FUNCTION bool element_passes(ElementType type, double got, ExpectedElement expected, bool exact) {
    if (isinf(expected.value))
        return got == expected.value;
    if (fabs(got - expected.value) <= (exact ? 0 : expected.tolerance))
        return true;
    return got == decode_element(type, encode_real(type, expected.value));
}

typedef struct {
    ElementType type;
    Bits count, columns;
    bool exact;
    /* The expected values are plain elements of the output's type, which share this tolerance. */
    bool is_plain;
    double absolute, relative;
} OutputShape;

HARNESS_FUNCTION int bytes_of_expected(const OutputShape *shape) {
    return shape->is_plain ? bytes_of_element(shape->type) : (int)sizeof(ExpectedElement);
}

HARNESS_FUNCTION ExpectedElement load_expected(const OutputShape *shape, const void *expected, Bits index) {
    if (!shape->is_plain)
        return ((const ExpectedElement *)expected)[index];
    double value = decode_element(shape->type, load_element(shape->type, expected, index));
    const ExpectedElement element = {value, shape->absolute + shape->relative * fabs(value)};
    return element;
}

/* Sums and maxima only, so that a zeroed one is empty and parts combine in any order. A first index is kept
 * as the maximum of its complement. */
typedef struct {
    Bits compared, wrong, unwritten, right_zeros;
    Bits undefined; /* Wrong only because the reference gave NaN. */
    Bits not_first_index, last_index;
    Bits not_first_column, last_column;
    float largest_error, largest_expected;
} Comparison;

HARNESS_FUNCTION Bits larger(Bits left, Bits right) {
    return left > right ? left : right;
}

HARNESS_FUNCTION void compare_element(Comparison *comparison, const OutputShape *shape, Bits index, Bits bits,
                                      ExpectedElement expected) {
    double got = decode_element(shape->type, bits);
    comparison->compared++;
    comparison->largest_error = fmaxf(comparison->largest_error, fabsf((float)(got - expected.value)));
    if (isfinite(expected.value))
        comparison->largest_expected = fmaxf(comparison->largest_expected, fabsf((float)expected.value));
    bool is_due_nan =
        shape->is_plain && isnan(expected.value) && isnan(got) && bits != element_mask(shape->type);
    if (is_due_nan || element_passes(shape->type, got, expected, shape->exact)) {
        comparison->right_zeros += got == 0;
        return;
    }
    comparison->wrong++;
    comparison->undefined += isnan(expected.value) != 0;
    comparison->unwritten += bits == element_mask(shape->type);
    comparison->not_first_index = larger(comparison->not_first_index, ~index);
    comparison->last_index = larger(comparison->last_index, index);
    comparison->not_first_column = larger(comparison->not_first_column, ~(index % shape->columns));
    comparison->last_column = larger(comparison->last_column, index % shape->columns);
}

/* Zeros are left out, so that an output of nothing else has no share. */
HARNESS_FUNCTION double comparison_share_right(const Comparison *comparison) {
    Bits telling = comparison->compared - comparison->right_zeros;
    return telling > 0 ? 1 - (double)comparison->wrong / (double)telling : 0;
}
