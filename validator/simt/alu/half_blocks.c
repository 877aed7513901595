/* The commonest matrix product, m16n8k16 of f16 or bf16 with f32 sums, as sums.h defines it but in floats and
 * 32-bit integers with AVX-512. A vector is half of a register: four lines, of four lanes each. */
#include "validator/simt/alu/product.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512vl,avx512bw,avx512dq")))
#define UNROLLED _Pragma("GCC unroll 8")
#define ROLLED _Pragma("GCC unroll 1") /* Unrolled, it would spill registers. */

enum {
    BLOCK_REGISTERS = 4, /* Of A, and of C. */
    MOST_BLOCKS = 2,
    STEPS = 2,
    QUARTERS = 4,           /* Of the 16 lines. */
    VECTORS = 2 * QUARTERS, /* Of C: the even and the odd columns of each quarter. */
    FLOAT_BIAS = 127,
    /* Exponents so far out that any sum with them is too. */
    OF_ZERO = -2048,
    OF_NO_NUMBER = 8192,
    /* Within these, floats hold every term that counts and every result. */
    LEAST_TOP = -100,
    MOST_TOP = 120,
};

/* Each lane's two elements. */
typedef struct {
    __m512 values[2];
    __m512i exponents; /* Of 16 bits each. */
} Pairs;

/* A step of B, for the even or the odd columns. Item t has those four columns' pair t, for every line. */
typedef struct {
    _Alignas(64) __m128 values[2][LINE_LANES];
    __m128i exponents[LINE_LANES];
} Columns;

AVX512 LANE_INLINE __m512i exponents_of(__m512i pairs, const FloatFormat format) {
    short last = (short)((1 << format.exponent_bits) - 1);
    __m512i doubled = _mm512_add_epi16(pairs, pairs);
    __m512i fields = _mm512_srli_epi16(doubled, format.mantissa_bits + 1);
    __m512i exponents = _mm512_mask_sub_epi16(
        _mm512_set1_epi16(OF_ZERO), _mm512_test_epi16_mask(doubled, doubled),
        _mm512_max_epi16(fields, _mm512_set1_epi16(1)), _mm512_set1_epi16((short)(last / 2)));
    return _mm512_mask_mov_epi16(exponents, _mm512_cmpeq_epi16_mask(fields, _mm512_set1_epi16(last)),
                                 _mm512_set1_epi16(OF_NO_NUMBER));
}

AVX512 LANE_INLINE Pairs decode_pairs(__m512i pairs, bool is_bf16) {
    if (is_bf16)
        return (Pairs){{_mm512_castsi512_ps(_mm512_slli_epi32(pairs, 16)),
                        _mm512_castsi512_ps(_mm512_and_si512(pairs, _mm512_set1_epi32(~0xFFFF)))},
                       exponents_of(pairs, (FloatFormat){.exponent_bits = 8, .mantissa_bits = 7})};
    return (Pairs){{_mm512_cvtph_ps(_mm512_cvtepi32_epi16(pairs)),
                    _mm512_cvtph_ps(_mm512_cvtepi32_epi16(_mm512_srli_epi32(pairs, 16)))},
                   exponents_of(pairs, (FloatFormat){.exponent_bits = 5, .mantissa_bits = 10})};
}

AVX512 LANE_INLINE void decode_columns(const Row *row, int parity, bool is_bf16, Columns *columns) {
    __m512i order =
        _mm512_add_epi32(_mm512_setr_epi32(0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27),
                         _mm512_set1_epi32(parity * LINE_LANES));
    __m512i crossed =
        _mm512_permutex2var_epi32(_mm512_load_si512(row->u32), order, _mm512_load_si512(row->u32 + 16));
    Pairs pairs = decode_pairs(crossed, is_bf16);
    _mm512_store_ps(columns->values[0], pairs.values[0]);
    _mm512_store_ps(columns->values[1], pairs.values[1]);
    _mm512_store_si512(columns->exponents, pairs.exponents);
}

/* Gives all four lanes of each line the value of one of them. */
AVX512 LANE_INLINE __m512i spread(__m512i lanes, int part) {
    return _mm512_shuffle_epi8(lanes, _mm512_set1_epi32(0x03020100 + part * 0x04040404));
}

typedef struct {
    Pairs lines[STEPS][QUARTERS];
    Columns columns[STEPS][2];
} Factors;

/* The largest exponent among the even products of each sum, and among the odd ones. */
AVX512 LANE_INLINE void find_tops(const Factors *factors, __m512i tops[VECTORS]) {
    UNROLLED for (int i = 0; i < VECTORS; i++) tops[i] = _mm512_set1_epi16(2 * OF_ZERO);
    ROLLED for (int step = 0; step < STEPS; step++) {
        ROLLED for (int part = 0; part < LINE_LANES; part++) {
            UNROLLED for (int i = 0; i < VECTORS; i++) {
                __m512i ours = spread(factors->lines[step][i / 2].exponents, part);
                __m512i theirs = _mm512_broadcast_i32x4(factors->columns[step][i % 2].exponents[part]);
                tops[i] = _mm512_max_epi16(tops[i], _mm512_add_epi16(ours, theirs));
            }
        }
    }
}

/* The power of two that aligns the terms. Like the rest, it sets the sign of `misfits` where it fails. */
AVX512 LANE_INLINE __m512 find_shift(__m512i tops, __m512 c, __m512i *misfits) {
    __m512i top = _mm512_srai_epi32(_mm512_max_epi16(tops, _mm512_slli_epi32(tops, 16)), 16);
    __m512i doubled = _mm512_slli_epi32(_mm512_castps_si512(c), 1);
    __m512i own = _mm512_sub_epi32(_mm512_srli_epi32(doubled, 24), _mm512_set1_epi32(FLOAT_BIAS));
    top = _mm512_mask_max_epi32(top, _mm512_test_epi32_mask(doubled, doubled), top, own);
    top = _mm512_maskz_mov_epi32(_mm512_cmpgt_epi32_mask(top, _mm512_set1_epi32(OF_ZERO / 2)), top);
    *misfits |= _mm512_sub_epi32(top, _mm512_set1_epi32(LEAST_TOP)) |
                _mm512_sub_epi32(_mm512_set1_epi32(MOST_TOP), top);
    __m512i field = _mm512_sub_epi32(_mm512_set1_epi32(FLOAT_BIAS + ALIGNED_FRACTION_BITS), top);
    return _mm512_castsi512_ps(_mm512_slli_epi32(field, 23));
}

/* No sum overflows, since each of its 16 terms is below 2^27. */
AVX512 LANE_INLINE void add_products(const Factors *factors, const __m512 shifts[VECTORS],
                                     __m512i sums[VECTORS]) {
    UNROLLED for (int i = 0; i < VECTORS; i++) sums[i] = _mm512_setzero_si512();
    ROLLED for (int slice = 0; slice < 2 * STEPS; slice++) {
        ROLLED for (int part = 0; part < LINE_LANES; part++) {
            UNROLLED for (int i = 0; i < VECTORS; i++) {
                __m512i ours =
                    spread(_mm512_castps_si512(factors->lines[slice / 2][i / 2].values[slice % 2]), part);
                __m512 theirs =
                    _mm512_broadcast_f32x4(factors->columns[slice / 2][i % 2].values[slice % 2][part]);
                __m512 term = _mm512_castsi512_ps(ours) * theirs * shifts[i];
                sums[i] = _mm512_add_epi32(sums[i], _mm512_cvttps_epi32(term));
            }
        }
    }
}

AVX512 LANE_INLINE __m512 finish_sum(__m512i products, __m512 c, __m512 shift, __m512i *misfits) {
    __m512i addend = _mm512_cvttps_epi32(c * shift), sum = _mm512_add_epi32(products, addend);
    *misfits |= (products ^ sum) & (addend ^ sum);
    __m512i back = _mm512_sub_epi32(_mm512_set1_epi32(2 * FLOAT_BIAS << 23), _mm512_castps_si512(shift));
    return _mm512_cvt_roundepi32_ps(sum, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC) * _mm512_castsi512_ps(back);
}

typedef struct {
    const Row *const *a, *const *b, *const *c;
} Block;

AVX512 LANE_INLINE void decode_factors(Block block, bool is_bf16, Factors *factors) {
    UNROLLED for (int step = 0; step < STEPS; step++) {
        UNROLLED for (int parity = 0; parity < 2; parity++)
            decode_columns(block.b[step], parity, is_bf16, &factors->columns[step][parity]);
        UNROLLED for (int quarter = 0; quarter < QUARTERS; quarter++) {
            __m512i pairs = _mm512_load_si512(block.a[2 * step + quarter / 2]->u32 + quarter % 2 * 16);
            factors->lines[step][quarter] = decode_pairs(pairs, is_bf16);
        }
    }
}

/* Where a vector of C lies in its registers. */
#define VECTOR_OF(rows, i) ((rows)[(i) / 4 * 2 + (i) % 2]->f32 + (i) / 2 % 2 * 16)

AVX512 LANE_INLINE bool multiply_block(const Factors *factors, const Row *const *c, __m512 results[VECTORS]) {
    __m512i tops[VECTORS], sums[VECTORS], misfits = _mm512_setzero_si512();
    __m512 shifts[VECTORS];
    find_tops(factors, tops);
    UNROLLED for (int i = 0; i < VECTORS; i++) shifts[i] =
        find_shift(tops[i], _mm512_load_ps(VECTOR_OF(c, i)), &misfits);
    add_products(factors, shifts, sums);
    UNROLLED for (int i = 0; i < VECTORS; i++) results[i] =
        finish_sum(sums[i], _mm512_load_ps(VECTOR_OF(c, i)), shifts[i], &misfits);
    return _mm512_movepi32_mask(misfits) == 0;
}

AVX512 bool product_run_half_blocks(const AluProduct *product, Row *const *outputs,
                                    const Row *const *inputs) {
    __m512 results[MOST_BLOCKS][VECTORS];
    int count = product->d.registers / BLOCK_REGISTERS;
    Block block = {inputs + product->tall.first_input, inputs + product->wide.first_input,
                   inputs + product->first_c};
    for (int number = 0; number < count; number++, block.c += BLOCK_REGISTERS) {
        Factors factors;
        if (product->tall.fragment.type->format == &FLOAT_BF16)
            decode_factors(block, true, &factors);
        else
            decode_factors(block, false, &factors);
        if (!multiply_block(&factors, block.c, results[number]))
            return false;
        if (product->wide.tiles > 1)
            block.b += STEPS;
        else
            block.a += BLOCK_REGISTERS;
    }
    for (int number = 0; number < count; number++)
        UNROLLED for (int i = 0; i < VECTORS; i++)
            _mm512_store_ps(VECTOR_OF(outputs + number * BLOCK_REGISTERS, i), results[number][i]);
    return true;
}
#endif
