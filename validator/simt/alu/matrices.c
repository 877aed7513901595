/* Matrix products: mma and wmma.mma. Elements become doubles, and sums.h adds up their products.
 * That defines the results. blocks.h and half_blocks.c give the same ones faster, for ordinary values.
 *
 * No matrix is ever put together. Every fragment is made of tiles of eight lines (fragments.c), and one
 * element of one register is a slice of a tile: lane 4l + t has the t-th of four values of line l. So the
 * product of a slice of A and the same slice of B adds four terms to each sum of an 8 by 8 tile of C. */
#include "validator/simt/alu/lanes.h"

#include "validator/simt/alu/blocks.h"

enum {
    MOST_FACTOR_SLICES = 16 * 256 / WARP_LANES,
    MOST_FLOAT_SLICES = 128 * 8 / WARP_LANES,
    MOST_SUM_SLICES = 16 * 16 / WARP_LANES,
};

/* The slices of each of a factor's tiles in turn, along k. Only floats have units. */
typedef struct {
    _Alignas(Row) Slice values[MOST_FACTOR_SLICES], units[MOST_FLOAT_SLICES];
} Decoded;

/* One element of a register, for all lanes. */
LANE_INLINE void decode_slice(const Fragment *fragment, const float *table, const Row *row, int element,
                              double *restrict values) {
    const AluType *type = fragment->type;
    /* A 4-bit element lies in the middle of a byte of its own. */
    int shift = element * fragment->element_bits + (fragment->element_bits - type->bits) / 2;
    if (type->format == &FLOAT_F16) {
        EACH_LANE values[lane] = float_from_f16(row->u32[lane] >> shift);
    } else if (type->format == &FLOAT_BF16) {
        EACH_LANE values[lane] = float_from_bf16(row->u32[lane] >> shift);
    } else if (type->format == &FLOAT_F32 || type->format == &FLOAT_TF32) {
        uint32_t kept = UINT32_MAX << type->format->padding_bits;
        EACH_LANE values[lane] = float_of_bits(row->u32[lane] & kept);
    } else if (type->format == &FLOAT_F64) {
        memcpy(values, row->f64, sizeof row->f64);
    } else if (table) {
        EACH_LANE values[lane] = table[row->u32[lane] >> shift & 0xFF];
    } else if (type->kind == ALU_TYPE_SIGNED) {
        EACH_LANE values[lane] = (int32_t)(row->u32[lane] << (32 - type->bits - shift)) >> (32 - type->bits);
    } else {
        EACH_LANE values[lane] = (int32_t)(row->u32[lane] >> shift & ((1U << type->bits) - 1));
    }
}

/* The order in which the lanes of the wide factor are used: for each of its four values, the even lines and
 * then the odd ones, as the two slices of a tile of C have them. */
LANE_INLINE int crossed_lane(int place) {
    return (place % LINE_LANES * 2 + place / LINE_LANES % 2) * LINE_LANES + place / TILE_LINES;
}

LANE_INLINE void cross_lanes(const Row *restrict row, bool is_wide, Row *restrict crossed) {
    if (is_wide) {
#pragma GCC unroll 32
        EACH_LANE crossed->u64[lane] = row->u64[crossed_lane(lane)];
    } else {
#pragma GCC unroll 32
        EACH_LANE crossed->u32[lane] = row->u32[crossed_lane(lane)];
    }
}

/* The scales of one line are bytes of one lane's register, from the byte that the second input names on. Of
 * the four lanes that hold the line, the third input picks one for B, and for A a pair: one for each tile. */
LANE_INLINE void apply_scales(const AluProduct *product, const Factor *factor, const Row *const *scaling,
                              int tile, int step, Slice *values, Slice *units) {
    bool is_tall = factor == &product->tall;
    uint32_t thread = (is_tall ? 2 * scaling[2]->u32[0] + (uint32_t)tile : scaling[2]->u32[0]) % LINE_LANES;
    int parts_bits = __builtin_ctz((unsigned)(factor->depth * LINE_LANES / product->scales));
    Slice scales, scale_units;
    EACH_LANE {
        int holder = is_tall ? lane : crossed_lane(lane), part = step * LINE_LANES + holder % LINE_LANES;
        uint32_t byte = (scaling[1]->u32[0] + (uint32_t)(part >> parts_bits)) % 4;
        uint32_t word = scaling[0]->u32[holder / LINE_LANES * LINE_LANES + thread];
        scales[lane] = product->scale_values[word >> 8 * byte & 0xFF];
    }
    double least = float_least_normal(product->scale_format);
    EACH_LANE scale_units[lane] = unit_of(scales[lane], least);
    for (int element = 0; element < fragment_register_elements(&factor->fragment); element++) {
        EACH_LANE values[element][lane] *= scales[lane];
        if (product->summation == SUM_GROUPED)
            memcpy(units[element], scale_units, sizeof scale_units);
        else
            EACH_LANE units[element][lane] *= scale_units[lane];
    }
}

LANE_INLINE void find_units(const Fragment *fragment, const Slice *restrict values, Slice *restrict units) {
    double least = float_least_normal(fragment->type->format);
    for (int element = 0; element < fragment_register_elements(fragment); element++)
        EACH_LANE units[element][lane] = unit_of(values[element][lane], least);
}

/* The tall factor and C have their tiles in pairs, one under the other. */
LANE_INLINE int stacked_index(int tiles, int tile, int steps, int step) {
    int stack = tiles > 1 ? 2 : 1;
    return (tile / 2 * steps + step) * stack + tile % 2;
}

LANE_INLINE void decode_factor(const AluProduct *product, const Factor *factor, const Row *const *inputs,
                               Decoded *decoded) {
    const Fragment *fragment = &factor->fragment;
    bool is_tall = factor == &product->tall;
    int elements = fragment_register_elements(fragment);
    for (int tile = 0, first = 0; tile < factor->tiles; tile++) {
        for (int step = 0; step < factor->depth; step++, first += elements) {
            int index = is_tall ? stacked_index(factor->tiles, tile, factor->depth, step)
                                : tile * factor->depth + step;
            const Row *row = inputs[factor->first_input + (size_t)index];
            Slice *values = &decoded->values[first];
            Row crossed;
            if (!is_tall)
                cross_lanes(row, fragment->element_bits == 64, &crossed);
            for (int element = 0; element < elements; element++)
                decode_slice(fragment, factor->values, is_tall ? row : &crossed, element, values[element]);
            if (product->summation == SUM_ALIGNED)
                find_units(fragment, values, &decoded->units[first]);
            if (product->scales)
                apply_scales(product, factor, inputs + factor->first_scale, tile, step, values,
                             &decoded->units[first]);
        }
    }
}

// NOLINTBEGIN(clang-analyzer-core.*): every slice that is used has been decoded.

LANE_INLINE uint32_t half_of_double(double sum, bool is_converted) {
    return half_of_sum(is_converted ? truncated_to_float(sum) : float_rounded_to_odd(sum), is_converted);
}

/* A register of halves takes two slices. */
LANE_INLINE void encode_register(const AluMode *mode, const Slice *slices, Row *restrict row) {
    const FloatFormat *format = mode->product->d.type->format;
    const double *values = slices[0];
    if (format == &FLOAT_F32) {
        EACH_LANE row->u32[lane] = f32_from_float(truncated_to_float(values[lane]));
    } else if (format == &FLOAT_F16) {
        bool is_converted = mode->product->sum_format == &FLOAT_F32;
        EACH_LANE row->u32[lane] =
            half_of_double(values[lane], is_converted) | half_of_double(slices[1][lane], is_converted) << 16;
    } else if (format == &FLOAT_F64) {
        memcpy(row->f64, values, sizeof(Slice));
    } else if (mode->flags & ALU_SATFINITE) {
        EACH_LANE row->i32[lane] = (int32_t)clamp((int64_t)values[lane], INT32_MIN, INT32_MAX);
    } else {
        EACH_LANE row->u32[lane] = (uint32_t)(int64_t)values[lane];
    }
}

LANE_INLINE double least_c(const AluProduct *product) {
    return product->summation == SUM_IN_ORDER ? 0 : float_least_normal(product->sum_format);
}

LANE_INLINE Slices slices_from(const AluProduct *product, const Decoded *decoded, int first) {
    return (Slices){&decoded->values[first],
                    product->summation == SUM_IN_ORDER ? NULL : &decoded->units[first]};
}

/* A tile is two slices: its even columns and its odd ones. */
LANE_INLINE void add_to_lines(const AluProduct *product, Terms terms, Slice *tile) {
    Line sums[TILE_LINES];
    for (int line = 0; line < terms.lines; line++)
        for (int half = 0; half < 2; half++)
            memcpy(&sums[line][half * LINE_LANES], &tile[half][(terms.first_line + line) * LINE_LANES],
                   LINE_LANES * sizeof(double));
    if (product->summation == SUM_IN_ORDER)
        add_in_order(terms, sums);
    else if (product->summation == SUM_ALIGNED)
        add_aligned(terms, sums);
    else
        add_grouped(terms, sums);
    for (int line = 0; line < terms.lines; line++)
        for (int half = 0; half < 2; half++)
            memcpy(&tile[half][(terms.first_line + line) * LINE_LANES], &sums[line][half * LINE_LANES],
                   LINE_LANES * sizeof(double));
}

LANE_INLINE void add_dense(const AluProduct *product, const Decoded *tall, const Decoded *wide, int down,
                           int across, int lines, Slice *tile) {
    int slices = product->terms / LINE_LANES;
    Terms terms = {.slices = slices / product->passes, .lines = lines, .least_c = least_c(product)};
    for (int done = 0; done < slices; done += terms.slices) {
        for (int half = 0; done > 0 && half < 2; half++)
            EACH_LANE tile[half][lane] = truncated_to_float(tile[half][lane]);
        terms.tall = slices_from(product, tall, down * slices + done);
        terms.wide = slices_from(product, wide, across * slices + done);
        for (terms.first_line = 0; terms.first_line < TILE_LINES; terms.first_line += lines)
            add_to_lines(product, terms, tile);
    }
}

/* Picks the rows of B that one line of a sparse A has elements for, in the order of those. */
static void pick_rows(const AluProduct *product, const Row *const *inputs, const Decoded *wide, int tile,
                      int line, Decoded *picked) {
    int run = fragment_register_elements(&product->tall.fragment);
    for (int term = 0; term < product->terms; term++) {
        int slice = term / LINE_LANES, part = term % LINE_LANES;
        int k =
            product_sparse_place(product, inputs, tile, slice / run, line * LINE_LANES + part, slice % run);
        int source = k / (run * LINE_LANES) * run + k % run, start = k / run % LINE_LANES * TILE_LINES;
        memcpy(&picked->values[slice][part * TILE_LINES], &wide->values[source][start], sizeof(Line));
        if (product->summation != SUM_IN_ORDER)
            memcpy(&picked->units[slice][part * TILE_LINES], &wide->units[source][start], sizeof(Line));
    }
}

LANE_INLINE void add_sparse(const AluProduct *product, const Row *const *inputs, const Decoded *tall,
                            const Decoded *wide, int down, Slice *tile) {
    Decoded picked;
    Terms terms = {.slices = product->terms / LINE_LANES, .lines = 1, .least_c = least_c(product)};
    terms.tall = slices_from(product, tall, down * terms.slices);
    terms.wide = slices_from(product, &picked, 0);
    for (terms.first_line = 0; terms.first_line < TILE_LINES; terms.first_line++) {
        pick_rows(product, inputs, wide, down, terms.first_line, &picked);
        add_to_lines(product, terms, tile);
    }
}

/* Bits differ as often as (a - 1/2)(1 - 2b) + 1/2 says. */
static void count_differences(const AluProduct *product, Slice *tall, Slice *wide, Slice *sums) {
    int slices = product->terms / LINE_LANES;
    for (int i = 0; i < product->tall.tiles * slices; i++)
        EACH_LANE tall[i][lane] -= 0.5;
    for (int i = 0; i < product->wide.tiles * slices; i++)
        EACH_LANE wide[i][lane] = 1 - 2 * wide[i][lane];
    for (int i = 0; i < 2 * product->tall.tiles * product->wide.tiles; i++)
        EACH_LANE sums[i][lane] += 0.5 * product->terms;
}

LANE_INLINE void multiply_by_lines(const AluOp *op, Row *const *outputs, const Row *const *inputs,
                                   int lines) {
    const AluMode *mode = mode_of(op);
    const AluProduct *product = mode->product;
    if (product->summation != SUM_IN_ORDER && !product->metadata && multiply_blocks(product, outputs, inputs))
        return;
    Decoded tall, wide;
    _Alignas(Row) Slice sums[MOST_SUM_SLICES];
    decode_factor(product, &product->tall, inputs, &tall);
    decode_factor(product, &product->wide, inputs, &wide);
    int each = fragment_register_elements(&product->c);
    for (int i = 0; i < product->c.registers; i++)
        for (int element = 0; element < each; element++)
            decode_slice(&product->c, NULL, inputs[product->first_c + (size_t)i], element,
                         sums[i * each + element]);
    if (mode->flags & ALU_XOR)
        count_differences(product, tall.values, wide.values, sums);
    for (int down = 0; down < product->tall.tiles; down++) {
        for (int across = 0; across < product->wide.tiles; across++) {
            Slice *tile = &sums[2 * stacked_index(product->tall.tiles, down, product->wide.tiles, across)];
            if (product->metadata)
                add_sparse(product, inputs, &tall, &wide, down, tile);
            else
                add_dense(product, &tall, &wide, down, across, lines, tile);
        }
    }
    for (int i = 0; i < product->d.registers; i++)
        encode_register(mode, &sums[i * fragment_register_elements(&product->d)], outputs[i]);
}

// NOLINTEND(clang-analyzer-core.*)

WARP_FUNCTION(multiply) {
    multiply_by_lines(op, outputs, inputs, TILE_LINES / 2);
}

#ifdef __x86_64__
__attribute__((target("avx512f,avx512vl,avx512bw,avx512dq,fma,prefer-vector-width=512"))) static void
multiply_any_avx512(WARP_PARAMETERS) {
    multiply_by_lines(op, outputs, inputs, TILE_LINES);
}

static void multiply_avx512(WARP_PARAMETERS) {
    const AluProduct *product = mode_of(op)->product;
    if (!product->has_half_blocks || !product_run_half_blocks(product, outputs, inputs))
        multiply_any_avx512(op, outputs, inputs, lanes);
}
#define PRODUCT WARP(multiply), .avx512 = multiply_avx512
#else
#define PRODUCT WARP(multiply)
#endif

/* Lane 4r + t holds columns 2t and 2t + 1 of row r. */
LANE_INLINE uint32_t matrix_element(const Row *matrix, int row, int column) {
    return matrix->u32[4 * row + column / 2] >> (column % 2 * 16) & 0xFFFF;
}

LANEWISE(transpose, u32,
         matrix_element(inputs[0], lane % 4 * 2, lane / 4) |
             matrix_element(inputs[0], lane % 4 * 2 + 1, lane / 4) << 16)

// clang-format off
#define MMA(shape, types, operands) {"mma", "sync aligned " shape " row col " types, operands, COST_TENSOR, PRODUCT}
#define SM120_MMA(shape, types, operands) {"mma", "sync aligned " shape " row col " types, operands, COST_TENSOR, PRODUCT, .target = "sm_120a"}
#define WMMA(shape, types, operands) {"wmma", "mma sync aligned " shape " " types, operands, COST_TENSOR, PRODUCT}
// clang-format on

#define BYTES "satfinite? s32 s8|u8 s8|u8 s32"
#define NIBBLES "satfinite? s32 s4|u4 s4|u4 s32"
#define BITS "s32 b1 b1 s32 xor|and popc"
#define FP8 "e4m3|e5m2 e4m3|e5m2"
#define F8F6F4 "e4m3|e5m2|e3m2|e2m3|e2m1 e4m3|e5m2|e3m2|e2m3|e2m1"
#define SCALED "4f = 4u 2u 4f u 2h u 2h"
#define SPARSE "sp|sp::ordered_metadata "
#define ORDERED "sp::ordered_metadata "
#define SPARSE_SCALED "4f = 4u 4u 4f m s u 2h u 2h"
#define LAYOUTS "row|col row|col "
#define WMMA_SHAPES LAYOUTS "m16n16k16|m32n8k16|m8n32k16"

const AluForm alu_matrix_forms[] = {
    MMA("m16n8k16", "f32 f16 f16 f32", "4f = 4u 2u 4f"),
    MMA("m16n8k16", "f32 bf16 bf16 f32", "4f = 4u 2u 4f"),
    MMA("m16n8k16", "f16 f16 f16 f16", "2u = 4u 2u 2u"),
    MMA("m16n8k8", "f32 f16 f16 f32", "4f = 2u 1u 4f"),
    MMA("m16n8k8", "f32 bf16 bf16 f32", "4f = 2u 1u 4f"),
    MMA("m16n8k8", "f16 f16 f16 f16", "2u = 2u 1u 2u"),
    MMA("m16n8k8", "f32 tf32 tf32 f32", "4f = 4u 2u 4f"),
    MMA("m16n8k4", "f32 tf32 tf32 f32", "4f = 2u 1u 4f"),
    MMA("m8n8k4", "rn? f64 f64 f64 f64", "2d = 1d 1d 2d"),
    MMA("m16n8k4", "rn? f64 f64 f64 f64", "4d = 2d 1d 4d"),
    MMA("m16n8k8", "rn? f64 f64 f64 f64", "4d = 4d 2d 4d"),
    MMA("m16n8k16", "rn? f64 f64 f64 f64", "4d = 8d 4d 4d"),
    MMA("m16n8k32", "f32 " FP8 " f32", "4f = 4u 2u 4f"),
    MMA("m16n8k32", "f16 " FP8 " f16", "2u = 4u 2u 2u"),
    MMA("m16n8k16", "f32 " FP8 " f32", "4f = 2u 1u 4f"),
    MMA("m16n8k16", "f16 " FP8 " f16", "2u = 2u 1u 2u"),
    MMA("m8n8k16", BYTES, "2u = 1u 1u 2u"),
    MMA("m16n8k16", BYTES, "4u = 2u 1u 4u"),
    MMA("m16n8k32", BYTES, "4u = 4u 2u 4u"),
    MMA("m8n8k32", NIBBLES, "2u = 1u 1u 2u"),
    MMA("m16n8k32", NIBBLES, "4u = 2u 1u 4u"),
    MMA("m16n8k64", NIBBLES, "4u = 4u 2u 4u"),
    MMA("m8n8k128", BITS, "2u = 1u 1u 2u"),
    MMA("m16n8k128", BITS, "4u = 2u 1u 4u"),
    MMA("m16n8k256", BITS, "4u = 4u 2u 4u"),

    SM120_MMA("m16n8k32", "kind::f8f6f4 f32 " F8F6F4 " f32", "4f = 4u 2u 4f"),
    SM120_MMA("m16n8k32", "kind::f8f6f4 f16 " F8F6F4 " f16", "2u = 4u 2u 2u"),
    SM120_MMA("m16n8k32", "kind::mxf8f6f4 block_scale scale_vec::1X? f32 " F8F6F4 " f32 ue8m0", SCALED),
    SM120_MMA("m16n8k64", "kind::mxf4 block_scale scale_vec::2X? f32 e2m1 e2m1 f32 ue8m0", SCALED),
    SM120_MMA("m16n8k64", "kind::mxf4nvf4 block_scale scale_vec::2X f32 e2m1 e2m1 f32 ue8m0", SCALED),
    SM120_MMA("m16n8k64", "kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue4m3", SCALED),

    MMA(SPARSE "m16n8k16", "f32 f16 f16 f32", "4f = 2u 2u 4f m s"),
    MMA(SPARSE "m16n8k16", "f32 bf16 bf16 f32", "4f = 2u 2u 4f m s"),
    MMA(SPARSE "m16n8k16", "f16 f16 f16 f16", "2u = 2u 2u 2u m s"),
    MMA(SPARSE "m16n8k32", "f32 f16 f16 f32", "4f = 4u 4u 4f m s"),
    MMA(SPARSE "m16n8k32", "f32 bf16 bf16 f32", "4f = 4u 4u 4f m s"),
    MMA(SPARSE "m16n8k32", "f16 f16 f16 f16", "2u = 4u 4u 2u m s"),
    MMA(SPARSE "m16n8k8", "f32 tf32 tf32 f32", "4f = 2u 2u 4f m s"),
    MMA(SPARSE "m16n8k16", "f32 tf32 tf32 f32", "4f = 4u 4u 4f m s"),
    MMA(SPARSE "m16n8k64", "f32 " FP8 " f32", "4f = 4u 4u 4f m s"),
    MMA(SPARSE "m16n8k32", BYTES, "4u = 2u 2u 4u m s"),
    MMA(SPARSE "m16n8k64", BYTES, "4u = 4u 4u 4u m s"),
    MMA(SPARSE "m16n8k64", NIBBLES, "4u = 2u 2u 4u m s"),
    MMA(SPARSE "m16n8k128", NIBBLES, "4u = 4u 4u 4u m s"),
    SM120_MMA(ORDERED "m16n8k64", "f16 " FP8 " f16", "2u = 4u 4u 2u m s"),
    SM120_MMA(ORDERED "m16n8k64", "kind::f8f6f4 f32 " F8F6F4 " f32", "4f = 4u 4u 4f m s"),
    SM120_MMA(ORDERED "m16n8k64", "kind::f8f6f4 f16 " F8F6F4 " f16", "2u = 4u 4u 2u m s"),
    SM120_MMA(ORDERED "m16n8k64", "kind::mxf8f6f4 block_scale scale_vec::1X? f32 " F8F6F4 " f32 ue8m0",
              SPARSE_SCALED),
    SM120_MMA(ORDERED "m16n8k128", "kind::mxf4 block_scale scale_vec::2X? f32 e2m1 e2m1 f32 ue8m0",
              SPARSE_SCALED),
    SM120_MMA(ORDERED "m16n8k128", "kind::mxf4nvf4 block_scale scale_vec::2X f32 e2m1 e2m1 f32 ue8m0",
              SPARSE_SCALED),
    SM120_MMA(ORDERED "m16n8k128", "kind::mxf4nvf4 block_scale scale_vec::4X f32 e2m1 e2m1 f32 ue4m3",
              SPARSE_SCALED),

    WMMA(WMMA_SHAPES, "f32 f32", "8f = 8u 8u 8f"),
    WMMA(WMMA_SHAPES, "f16 f16", "4u = 8u 8u 4u"),
    WMMA(WMMA_SHAPES, "f32 f16", "8f = 8u 8u 4u"),
    WMMA(WMMA_SHAPES, "f16 f32", "4u = 8u 8u 8f"),
    WMMA(LAYOUTS "m16n16k16", "f32 bf16 bf16 f32", "8f = 4u 4u 8f"),
    WMMA(LAYOUTS "m32n8k16", "f32 bf16 bf16 f32", "8f = 8u 2u 8f"),
    WMMA(LAYOUTS "m8n32k16", "f32 bf16 bf16 f32", "8f = 2u 8u 8f"),
    WMMA(LAYOUTS "m16n16k8", "f32 tf32 tf32 f32", "8f = 4u 4u 8f"),
    WMMA(LAYOUTS "m8n8k4", "rn|rz|rm|rp? f64 f64 f64 f64", "2d = 1d 1d 2d"),
    WMMA(LAYOUTS "m16n16k16", "s32 s8 s8 s32 satfinite?", "8u = 2u 2u 8u"),
    WMMA(LAYOUTS "m16n16k16", "s32 u8 u8 s32 satfinite?", "8u = 2u 2u 8u"),
    WMMA(LAYOUTS "m32n8k16", "s32 s8 s8 s32 satfinite?", "8u = 4u 1u 8u"),
    WMMA(LAYOUTS "m32n8k16", "s32 u8 u8 s32 satfinite?", "8u = 4u 1u 8u"),
    WMMA(LAYOUTS "m8n32k16", "s32 s8 s8 s32 satfinite?", "8u = 1u 4u 8u"),
    WMMA(LAYOUTS "m8n32k16", "s32 u8 u8 s32 satfinite?", "8u = 1u 4u 8u"),
    WMMA("row col m8n8k32", "s32 s4 s4 s32 satfinite?", "2u = 1u 1u 2u"),
    WMMA("row col m8n8k32", "s32 u4 u4 s32 satfinite?", "2u = 1u 1u 2u"),
    WMMA("xor|and popc row col m8n8k128", "s32 b1 b1 s32", "2u = 1u 1u 2u"),

    {"movmatrix", "sync aligned m8n8 trans b16", "u = u", COST_MOVE, WARP(transpose)},
    {0},
};
