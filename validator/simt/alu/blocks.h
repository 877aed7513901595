/* The sums of sums.h for a dense 16 by 8 block, in floats and 32-bit integers, which is several times as
 * fast. It gives up when a value is very large, very small or not a number.
 *
 * Every inner loop runs down the block's 16 lines, so registers of A and C are first turned on their side. */
#pragma once

#include <stdlib.h>

#include "validator/simt/alu/sums.h"

enum {
    BLOCK_LINES = 2 * TILE_LINES,
    BLOCK_WORDS = 2 * WARP_LANES, /* Of a register and the one below it. */
    BLOCK_SUMS = BLOCK_LINES * TILE_LINES,
    MOST_BLOCKS = 2,
    MOST_BLOCK_SLICES = 16,
    SLICES_WITHOUT_OVERFLOW = 4, /* 16 terms, each below 2^27. */
    FLOAT_BIAS = 127,
    FLOAT_MANTISSA_BITS = 23,
    /* Exponents so far out that any sum with them is too. */
    OF_ZERO = -2048,
    OF_MISFIT = 8192,
    /* Within these, floats hold every term that counts and every result. */
    LEAST_TOP = -100,
    MOST_TOP = 120,
    WIDEST_SCALE = 50,
};

/* A slice of A has a part's 16 lines together. One of B is as its lanes are, and fills half. */
typedef struct {
    _Alignas(Row) float values[BLOCK_WORDS];
    int32_t exponents[BLOCK_WORDS];
} BlockSlice;

typedef struct {
    BlockSlice tall[MOST_BLOCK_SLICES], wide[MOST_BLOCK_SLICES];
    BlockSlice tall_scales[GROUPS], wide_scales[GROUPS];
    /* The even columns, then the odd ones, each with its 16 lines together. */
    _Alignas(Row) float sums[BLOCK_SUMS];
} ProductBlock;

#define EACH(index, count) _Pragma("GCC unroll 1") for (int(index) = 0; (index) < (count); (index)++)
#define EACH_BLOCK_SUM(column, line)                                                                         \
    _Pragma("GCC unroll 8") for (int(column) = 0; (column) < TILE_LINES; (column)++) EACH (line, BLOCK_LINES)
#define SUM_INDEX (column * BLOCK_LINES + line)
#define OF_LINE(slice, member) (slice).member[part * BLOCK_LINES + line]
#define OF_COLUMN(slice, member) (slice).member[(column % 4 * 2 + column / 4) * LINE_LANES + part]

LANE_INLINE int32_t higher(int32_t left, int32_t right) {
    return left > right ? left : right;
}

LANE_INLINE float float_power(int32_t exponent) {
    return float_of_bits((uint32_t)(exponent + FLOAT_BIAS) << FLOAT_MANTISSA_BITS);
}

LANE_INLINE void turn(const Row *upper, const Row *lower, uint32_t *restrict turned) {
    _Alignas(Row) uint32_t words[BLOCK_WORDS];
    memcpy(words, upper->u32, sizeof upper->u32);
    memcpy(words + WARP_LANES, lower->u32, sizeof lower->u32);
    EACH (line, BLOCK_LINES)
        EACH_PART (part)
            turned[part * BLOCK_LINES + line] = words[line * LINE_LANES + part];
}

LANE_INLINE void turn_back(const uint32_t *restrict turned, Row *upper, Row *lower) {
    _Alignas(Row) uint32_t words[BLOCK_WORDS];
    EACH (line, BLOCK_LINES)
        EACH_PART (part)
            words[line * LINE_LANES + part] = turned[part * BLOCK_LINES + line];
    memcpy(upper->u32, words, sizeof upper->u32);
    memcpy(lower->u32, words + WARP_LANES, sizeof lower->u32);
}

/* The code of each value starts at bit `shift` of a word, and its sign follows it. */
LANE_INLINE void decode_words(const FloatFormat *format, const uint32_t *restrict words, int count, int shift,
                              BlockSlice *restrict slice) {
    int mantissa_bits = format->mantissa_bits, code_bits = format->exponent_bits + mantissa_bits;
    int32_t bias = (1 << (format->exponent_bits - 1)) - 1, last = (1 << code_bits) - 1;
    int32_t largest =
        last - (format->codes == FLOAT_IEEE ? 1 << mantissa_bits : format->codes != FLOAT_ALL_FINITE);
    int32_t least = bias == FLOAT_BIAS ? (mantissa_bits + 1) << mantissa_bits : 1;
    EACH (i, count) {
        int32_t code = (int32_t)(words[i] >> shift) & last, binade = higher(code >> mantissa_bits, 1);
        float significand = (float)(code - ((binade - 1) << mantissa_bits));
        float value = significand * float_power(higher(binade - bias - mantissa_bits, -FLOAT_BIAS));
        slice->values[i] = float_of_bits(bits_of_float(value) | words[i] >> shift >> code_bits << 31);
        /* Masks, since the compiler would turn conditions into branches. */
        int32_t is_outside = ((code - least) | (largest - code)) >> 31, is_zero = (code - 1) >> 31;
        slice->exponents[i] = binade - bias + (is_outside & OF_MISFIT) + (is_zero & (OF_ZERO - OF_MISFIT));
    }
}

LANE_INLINE void decode_register(const Fragment *fragment, const uint32_t *words, int count,
                                 BlockSlice *slices) {
    const AluType *type = fragment->type;
    int first = (fragment->element_bits - type->bits) / 2 + type->format->padding_bits;
    for (int element = 0; element < fragment_register_elements(fragment); element++) {
        int shift = first + element * fragment->element_bits;
        /* The commonest formats are spelled out, so that the compiler folds them in. */
        if (type->format == &FLOAT_F16)
            decode_words(&(FloatFormat){5, 10, FLOAT_IEEE, 0}, words, count, shift, &slices[element]);
        else if (type->format == &FLOAT_BF16)
            decode_words(&(FloatFormat){8, 7, FLOAT_IEEE, 0}, words, count, shift, &slices[element]);
        else
            decode_words(type->format, words, count, shift, &slices[element]);
    }
}

/* Each line's scale for one group of terms, as part 0 of a slice. matrices.c says which lanes hold them. */
LANE_INLINE void decode_scales(const AluProduct *product, const Row *const *scaling, bool is_tall, int number,
                               BlockSlice *restrict scales) {
    uint32_t shift = (scaling[1]->u32[0] + (uint32_t)number) % 4 * 8, thread = scaling[2]->u32[0];
    int32_t least = ilogb(float_least_normal(product->scale_format));
    for (uint32_t line = 0; line < (is_tall ? BLOCK_LINES : TILE_LINES); line++) {
        uint32_t holder =
            line % TILE_LINES * LINE_LANES + (is_tall ? 2 * thread + line / TILE_LINES : thread) % LINE_LANES;
        float scale = product->scale_values[scaling[0]->u32[holder] >> shift & 0xFF];
        int32_t exponent = (int32_t)(bits_of_float(scale) >> FLOAT_MANTISSA_BITS) - FLOAT_BIAS;
        exponent = scale == 0 ? OF_ZERO : abs(exponent) > WIDEST_SCALE ? OF_MISFIT : higher(exponent, least);
        scales->values[is_tall ? line : line * LINE_LANES] = scale;
        scales->exponents[is_tall ? line : line * LINE_LANES] = exponent;
    }
}

/* For one scale a line, which is a power of two. */
LANE_INLINE void scale_slices(ProductBlock *block, int slices) {
    for (int slice = 0; slice < slices; slice++) {
        EACH_PART (part)
            EACH (line, BLOCK_LINES) {
                OF_LINE(block->tall[slice], values) *= block->tall_scales->values[line];
                OF_LINE(block->tall[slice], exponents) += block->tall_scales->exponents[line];
            }
        EACH (column, TILE_LINES)
            EACH_PART (part) {
                block->wide[slice].values[column * LINE_LANES + part] *=
                    block->wide_scales->values[column * LINE_LANES];
                block->wide[slice].exponents[column * LINE_LANES + part] +=
                    block->wide_scales->exponents[column * LINE_LANES];
            }
    }
}

LANE_INLINE int32_t exponent_of_sum(float sum, int32_t least) {
    int32_t field = (int32_t)(bits_of_float(sum) >> FLOAT_MANTISSA_BITS & 0xFF);
    return sum == 0 ? OF_ZERO : higher(field - FLOAT_BIAS, least);
}

/* Like the rest, it sets the sign of `misfits` when it gives up. */
LANE_INLINE int32_t checked_top(int32_t top, int32_t *misfits) {
    top = top < OF_ZERO / 2 ? 0 : top;
    *misfits |= (top - LEAST_TOP) | (MOST_TOP - top);
    return top;
}

LANE_INLINE int32_t checked_sum(int32_t left, int32_t right, int32_t *misfits) {
    int32_t sum = (int32_t)((uint32_t)left + (uint32_t)right);
    *misfits |= (left ^ sum) & (right ^ sum);
    return sum;
}

/* Towards zero. With `marks` of 1, an inexact result is made odd, for rounding it again. */
LANE_INLINE float float_of_sum(int32_t sum, uint32_t marks) {
    int32_t high = sum & ~0xFF;
    float nearest = (float)sum, excess = (nearest - (float)high) - (float)(sum - high);
    uint32_t bits = bits_of_float(nearest) - choose(excess * nearest > 0, 1, 0);
    return float_of_bits(bits | choose(excess != 0, marks, 0));
}

LANE_INLINE void add_slices(const BlockSlice *tall, const BlockSlice *wide, int slices, const float *shifts,
                            int32_t *restrict wholes) {
    EACH_BLOCK_SUM (column, line)
        wholes[SUM_INDEX] = 0;
    EACH (slice, slices)
        EACH (part, LINE_LANES)
            EACH_BLOCK_SUM (column, line)
                wholes[SUM_INDEX] += (int32_t)(OF_LINE(tall[slice], values) * OF_COLUMN(wide[slice], values) *
                                               shifts[SUM_INDEX]);
}

LANE_INLINE bool add_block_aligned(const AluProduct *product, ProductBlock *block, int first, int slices) {
    const BlockSlice *tall = block->tall + first, *wide = block->wide + first;
    _Alignas(Row) int32_t tops[BLOCK_SUMS], totals[BLOCK_SUMS], wholes[BLOCK_SUMS];
    _Alignas(Row) float shifts[BLOCK_SUMS];
    bool has_halves = product->sum_format == &FLOAT_F16;
    int32_t misfits = 0;
    EACH_BLOCK_SUM (column, line)
        tops[SUM_INDEX] = exponent_of_sum(block->sums[SUM_INDEX], has_halves ? -14 : -126);
    EACH (slice, slices)
        EACH (part, LINE_LANES)
            EACH_BLOCK_SUM (column, line)
                tops[SUM_INDEX] = higher(tops[SUM_INDEX],
                                         OF_LINE(tall[slice], exponents) + OF_COLUMN(wide[slice], exponents));
    EACH (i, BLOCK_SUMS) {
        tops[i] = checked_top(tops[i], &misfits);
        shifts[i] = float_power(ALIGNED_FRACTION_BITS - tops[i]);
    }
    if (misfits < 0)
        return false;
    EACH (i, BLOCK_SUMS)
        totals[i] = (int32_t)(block->sums[i] * shifts[i]);
    for (int done = 0; done < slices; done += SLICES_WITHOUT_OVERFLOW) {
        add_slices(tall + done, wide + done,
                   slices < SLICES_WITHOUT_OVERFLOW ? slices : SLICES_WITHOUT_OVERFLOW, shifts, wholes);
        EACH (i, BLOCK_SUMS)
            totals[i] = checked_sum(totals[i], wholes[i], &misfits);
    }
    EACH (i, BLOCK_SUMS)
        block->sums[i] = float_of_sum(totals[i], has_halves) * float_power(tops[i] - ALIGNED_FRACTION_BITS);
    return misfits >= 0;
}

/* A group's sum, even when it is scaled, is exact in a float. */
LANE_INLINE void sum_block_group(const ProductBlock *block, int group, int scale, float *restrict terms,
                                 int32_t *restrict tops) {
    _Alignas(Row) float sums[BLOCK_SUMS];
    const BlockSlice *tall = block->tall + group / 2 * GROUP_SLICES,
                     *wide = block->wide + group / 2 * GROUP_SLICES;
    EACH_BLOCK_SUM (column, line)
        sums[SUM_INDEX] = 0;
    EACH (term, 2 * GROUP_SLICES) {
        int slice = term / 2, part = group % 2 * 2 + term % 2;
        EACH_BLOCK_SUM (column, line)
            sums[SUM_INDEX] += OF_LINE(tall[slice], values) * OF_COLUMN(wide[slice], values);
    }
    const BlockSlice *left = &block->tall_scales[scale], *right = &block->wide_scales[scale];
    const int part = 0;
    EACH_BLOCK_SUM (column, line) {
        int32_t exponent = OF_LINE(*left, exponents) + OF_COLUMN(*right, exponents);
        terms[SUM_INDEX] = sums[SUM_INDEX] * OF_LINE(*left, values) * OF_COLUMN(*right, values);
        tops[SUM_INDEX] =
            higher(tops[SUM_INDEX], terms[SUM_INDEX] == 0 && exponent < OF_MISFIT / 2 ? OF_ZERO : exponent);
    }
}

LANE_INLINE bool add_block_grouped(const AluProduct *product, ProductBlock *block) {
    _Alignas(Row) int32_t tops[BLOCK_SUMS];
    _Alignas(Row) float terms[GROUPS][BLOCK_SUMS];
    int32_t misfits = 0;
    EACH (i, BLOCK_SUMS)
        tops[i] = exponent_of_sum(block->sums[i], -126);
    EACH (group, GROUPS)
        sum_block_group(block, group, group * product->scales / GROUPS, terms[group], tops);
    EACH (i, BLOCK_SUMS) {
        int32_t top = checked_top(tops[i], &misfits);
        float shift = float_power(GROUPED_FRACTION_BITS - top);
        misfits |= top - GROUPED_FRACTION_BITS + FLOAT_BIAS - 1;
        double sum = truncf(block->sums[i] * shift);
        EACH_PART (part)
            sum += truncf(terms[part][i] * shift);
        block->sums[i] = truncated_to_float(sum * float_power(top - GROUPED_FRACTION_BITS));
    }
    return misfits >= 0;
}

/* Each is the block's first register. */
typedef struct {
    const Row *const *tall, *const *wide, *const *c;
} BlockRegisters;

LANE_INLINE void decode_block(const AluProduct *product, BlockRegisters registers, ProductBlock *block) {
    _Alignas(Row) uint32_t words[BLOCK_WORDS];
    int elements = fragment_register_elements(&product->tall.fragment);
    for (int step = 0; step < product->tall.depth; step++) {
        turn(registers.tall[2 * step], registers.tall[2 * step + 1], words);
        decode_register(&product->tall.fragment, words, BLOCK_WORDS, &block->tall[step * elements]);
        decode_register(&product->wide.fragment, registers.wide[step]->u32, WARP_LANES,
                        &block->wide[step * elements]);
    }
    bool has_halves = product->c.element_bits == 16;
    for (int odd = 0; odd < 2; odd++) {
        float *sums = block->sums + odd * BLOCK_WORDS;
        turn(registers.c[has_halves ? 0 : odd], registers.c[has_halves ? 1 : 2 + odd], words);
        if (has_halves)
            EACH (i, BLOCK_WORDS)
                sums[i] = float_from_f16(words[i] >> 16 * odd);
        else
            memcpy(sums, words, sizeof words);
    }
}

LANE_INLINE void encode_block(const AluProduct *product, const float *sums, Row *const *outputs) {
    _Alignas(Row) uint32_t words[BLOCK_SUMS];
    if (product->d.element_bits == 32) {
        memcpy(words, sums, sizeof words);
        turn_back(words, outputs[0], outputs[2]);
        turn_back(words + BLOCK_WORDS, outputs[1], outputs[3]);
        return;
    }
    bool is_converted = product->sum_format == &FLOAT_F32;
    EACH (i, BLOCK_SUMS)
        words[i] = half_of_sum(sums[i], is_converted);
    EACH (i, BLOCK_WORDS)
        words[i] |= words[BLOCK_WORDS + i] << 16;
    turn_back(words, outputs[0], outputs[1]);
}

LANE_INLINE bool add_block(const AluProduct *product, const Row *const *inputs, ProductBlock *block) {
    int slices = product->terms / LINE_LANES, each = slices / product->passes;
    for (int number = 0; number < product->scales; number++) {
        decode_scales(product, inputs + product->tall.first_scale, true, number, &block->tall_scales[number]);
        decode_scales(product, inputs + product->wide.first_scale, false, number,
                      &block->wide_scales[number]);
    }
    if (product->summation == SUM_GROUPED)
        return add_block_grouped(product, block);
    if (product->scales)
        scale_slices(block, slices);
    for (int first = 0; first < slices; first += each)
        if (!add_block_aligned(product, block, first, each))
            return false;
    return true;
}

/* False, with the outputs untouched, when it gives up. */
LANE_INLINE bool multiply_blocks(const AluProduct *product, Row *const *outputs, const Row *const *inputs) {
    ProductBlock blocks[MOST_BLOCKS];
    int count = product->tall.tiles * product->wide.tiles / 2;
    BlockRegisters registers = {inputs + product->tall.first_input, inputs + product->wide.first_input,
                                inputs + product->first_c};
    for (int number = 0; number < count; number++) {
        decode_block(product, registers, &blocks[number]);
        if (!add_block(product, inputs, &blocks[number]))
            return false;
        registers.c += product->c.registers / count;
        if (product->wide.tiles > 1)
            registers.wide += product->wide.depth;
        else
            registers.tall += 2 * product->tall.depth;
    }
    for (int number = 0; number < count; number++)
        encode_block(product, blocks[number].sums, outputs + number * product->d.registers / count);
    return true;
}
