/* How a tensor core adds up the terms of a result, after the model that Fasi et al. and MMA-Sim
 * (arXiv 2511.10909) found by experiment. Products of narrow floats are exact, and are not normalised: the
 * exponent of each is the sum of its factors'. They and C are aligned to the largest exponent among them,
 * cut towards zero some bits below it, and added exactly. Doubles hold all of that without rounding.
 *
 * Each function adds to some lines of an 8 by 8 tile, whose sums stay in the processor's registers. */
#pragma once

#include "validator/simt/alu/product.h"

typedef double Slice[WARP_LANES];
typedef double Line[TILE_LINES];

/* A factor's slices along k. The wide one's have the 8 columns of each of their four terms together. */
typedef struct {
    const Slice *values;
    const Slice *units; /* 2 to the exponent of each value, or in a grouped sum of its scale. */
} Slices;

typedef struct {
    Slices tall, wide;
    int slices;
    int first_line, lines;
    double least_c; /* The least normal number of the sums' type. */
} Terms;

#define EACH_SUM(terms)                                                                                      \
    _Pragma("GCC unroll 8") for (int line = 0; line < (terms).lines; line++)                                 \
        _Pragma("GCC unroll 1") for (int column = 0; column < TILE_LINES; column++)

#define EACH_PART(part) _Pragma("GCC unroll 4") for (int(part) = 0; (part) < LINE_LANES; (part)++)

/* A member of the two factors of a term. */
#define TALL(member) (terms.tall.member[slice][(terms.first_line + line) * LINE_LANES + part])
#define WIDE(member) (terms.wide.member[slice][part * TILE_LINES + column])

LANE_INLINE double larger(double left, double right) {
    return left > right ? left : right;
}

/* A subnormal number has the exponent of the least normal one, and a zero takes no part. Infinities and NaNs
 * get a finite one, so that they reach the sum as they are. */
LANE_INLINE double unit_of(double value, double least) {
    double unit = double_of_bits(bits_of_double(value) & bits_of_double(INFINITY));
    return value == 0 ? 0 : larger(unit < 0x1p128 ? unit : 0x1p128, least);
}

/* Of a power of two. */
LANE_INLINE double reciprocal(double power) {
    return double_of_bits(2 * bits_of_double(1) - bits_of_double(power));
}

/* What a term is multiplied by, for its whole part to be the bits that are kept. */
LANE_INLINE double alignment(double top, int fraction_bits) {
    return reciprocal(larger(top, 0x1p-600)) * (double)(1LL << fraction_bits);
}

/* Products of doubles are fused in the order of k. */
LANE_INLINE void add_in_order(Terms terms, Line *restrict sums) {
    for (int slice = 0; slice < terms.slices; slice++)
        EACH_PART (part)
            EACH_SUM (terms)
                sums[line][column] = fma(TALL(values), WIDE(values), sums[line][column]);
}

LANE_INLINE void add_aligned(Terms terms, Line *restrict sums) {
    Line tops[TILE_LINES], shifts[TILE_LINES];
    EACH_SUM (terms)
        tops[line][column] = unit_of(sums[line][column], terms.least_c);
    for (int slice = 0; slice < terms.slices; slice++)
        EACH_PART (part)
            EACH_SUM (terms)
                tops[line][column] = larger(tops[line][column], TALL(units) * WIDE(units));
    EACH_SUM (terms) {
        shifts[line][column] = alignment(tops[line][column], ALIGNED_FRACTION_BITS);
        sums[line][column] = trunc(sums[line][column] * shifts[line][column]);
    }
    for (int slice = 0; slice < terms.slices; slice++)
        EACH_PART (part)
            EACH_SUM (terms)
                sums[line][column] += trunc(TALL(values) * WIDE(values) * shifts[line][column]);
    EACH_SUM (terms)
        sums[line][column] *= reciprocal(shifts[line][column]);
}

enum {
    GROUPS = 4,
    GROUP_SLICES = 8, /* A group has 16 terms: those of two lanes' registers. */
};

LANE_INLINE void sum_group(Terms terms, int group, Line *restrict sums, Line *restrict tops) {
    int first_slice = group / 2 * GROUP_SLICES, first_part = group % 2 * 2;
    EACH_SUM (terms)
        sums[line][column] = 0;
    for (int slice = first_slice; slice < first_slice + GROUP_SLICES; slice++)
        for (int part = first_part; part < first_part + 2; part++)
            EACH_SUM (terms)
                sums[line][column] += TALL(values) * WIDE(values);
    int slice = first_slice, part = first_part;
    EACH_SUM (terms) {
        double unit = TALL(units) * WIDE(units);
        tops[line][column] = larger(tops[line][column], sums[line][column] == 0 ? 0 : unit);
    }
}

/* The exact sum of each group is one term, whose exponent is that of its scales. */
LANE_INLINE void add_grouped(Terms terms, Line *restrict sums) {
    Line tops[TILE_LINES], groups[GROUPS][TILE_LINES];
    EACH_SUM (terms)
        tops[line][column] = unit_of(sums[line][column], terms.least_c);
    for (int group = 0; group < GROUPS; group++)
        sum_group(terms, group, groups[group], tops);
    EACH_SUM (terms) {
        double shift = alignment(tops[line][column], GROUPED_FRACTION_BITS);
        double sum = trunc(sums[line][column] * shift);
#pragma GCC unroll 4
        for (int group = 0; group < GROUPS; group++)
            sum += trunc(groups[group][line][column] * shift);
        sums[line][column] = sum * reciprocal(shift);
    }
}

/* Towards zero, except that what is too large becomes infinite. No zero has a sign. */
LANE_INLINE float truncated_to_float(double value) {
    double normal = double_of_bits(bits_of_double(value) >> 29 << 29);
    double subnormal = trunc(value * 0x1p149) * 0x1p-149;
    return (float)(fabs(value) < 0x1p-126 ? subnormal : normal) + 0.0F;
}

/* A zero keeps its sign only when the sum is one in f32 that is then converted. */
LANE_INLINE uint32_t half_of_sum(float sum, bool is_converted) {
    uint32_t half = f16_from_float(sum);
    return choose(half == 0x8000, (uint32_t)is_converted << 15, half);
}
