/* Matrix products: mma and wmma.mma. The fragments are gathered into matrices of doubles, in which products
 * of the narrow types and all integer sums are exact. Like a card's, an f32 sum is then truncated. */
#include "validator/simt/alu/lanes.h"

#include "validator/simt/alu/fragments.h"

enum {
    MOST_A_ELEMENTS = 16 * 256,
    MOST_B_ELEMENTS = 256 * 8,
    MOST_C_ELEMENTS = 16 * 16,
    BLOCK_ROWS = 4, /* A block of sums stays in the processor's registers. These divide every m and n. */
    BLOCK_COLUMNS = 8,
};

typedef struct AluProduct {
    MatrixShape shape;
    Fragment a, b, c, d;
    size_t first_b, first_c; /* Among the inputs. */
    size_t first_scale;      /* A's scales, byte and thread follow, then B's. */
    int scales;              /* Of each row of A and column of B. 0 without block scaling. */
} AluProduct;

/* One element of a register, for all lanes. */
LANE_INLINE void decode_elements(const Fragment *fragment, const Row *row, int element, double *values) {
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
    } else if (type->format) {
        EACH_LANE values[lane] = float_decode(type->format, row->u32[lane] >> shift);
    } else if (type->kind == ALU_TYPE_SIGNED) {
        EACH_LANE values[lane] = (int32_t)(row->u32[lane] << (32 - type->bits - shift)) >> (32 - type->bits);
    } else {
        EACH_LANE values[lane] = (int32_t)(row->u32[lane] >> shift & ((1U << type->bits) - 1));
    }
}

LANE_INLINE void gather(const Fragment *fragment, const Row *const *rows, double *matrix) {
    const uint16_t *places = fragment->places;
    for (int i = 0; i < fragment->registers; i++) {
        for (int element = 0; element < fragment_register_elements(fragment); element++) {
            double values[WARP_LANES];
            decode_elements(fragment, rows[i], element, values);
            EACH_LANE matrix[places[lane]] = values[lane];
            places += WARP_LANES;
        }
    }
}

LANE_INLINE float truncated_to_float(double value) {
    return (float)double_of_bits(bits_of_double(value) >> 29 << 29);
}

LANE_INLINE void scatter(const AluMode *mode, const double *matrix, Row *const *rows) {
    const Fragment *fragment = &mode->product->d;
    const FloatFormat *format = fragment->type->format;
    for (int i = 0; i < fragment->registers; i++) {
        const uint16_t *places = fragment->places + i * fragment_register_elements(fragment) * WARP_LANES;
        Row *row = rows[i];
        double values[WARP_LANES];
        EACH_LANE values[lane] = matrix[places[lane]];
        if (format == &FLOAT_F32) {
            EACH_LANE row->u32[lane] = f32_from_float(truncated_to_float(values[lane]));
        } else if (format == &FLOAT_F16) {
            EACH_LANE row->u32[lane] = f16_from_float(float_rounded_to_odd(values[lane]));
            EACH_LANE values[lane] = matrix[places[WARP_LANES + lane]];
            EACH_LANE row->u32[lane] |= f16_from_float(float_rounded_to_odd(values[lane])) << 16;
        } else if (format == &FLOAT_F64) {
            memcpy(row->f64, values, sizeof values);
        } else if (mode->flags & ALU_SATFINITE) {
            EACH_LANE row->i32[lane] = (int32_t)clamp((int64_t)values[lane], INT32_MIN, INT32_MAX);
        } else {
            EACH_LANE row->u32[lane] = (uint32_t)(int64_t)values[lane];
        }
    }
}

/* The scales of one row or column are bytes of one lane's register, from byte `selectors[0]` on. Of the four
 * lanes that hold the line, `selectors[1]` picks one for B, and for A a pair: one lane for each half of A. */
static double scale_of(const AluMode *mode, const Row *const *scaling, bool is_a, int line, int k) {
    const AluProduct *product = mode->product;
    uint32_t first_byte = scaling[1]->u32[0], thread = scaling[2]->u32[0];
    uint32_t lane = (uint32_t)line % 8 * 4 + (is_a ? 2 * thread + (uint32_t)line / 8 : thread) % 4;
    uint32_t byte = (first_byte + (uint32_t)(k * product->scales / product->shape.k)) % 4;
    return fabs(float_decode(mode->types[4]->format, scaling[0]->u32[lane] >> 8 * byte));
}

// NOLINTBEGIN(clang-analyzer-core.*): gather() fills every element of its matrix.
static void apply_scales(const AluMode *mode, const Row *const *inputs, double *a, double *b) {
    MatrixShape shape = mode->product->shape;
    const Row *const *scaling = inputs + mode->product->first_scale;
    for (int k = 0; k < shape.k; k++) {
        for (int row = 0; row < shape.m; row++)
            a[row * shape.k + k] *= scale_of(mode, scaling, true, row, k);
        for (int column = 0; column < shape.n; column++)
            b[k * shape.n + column] *= scale_of(mode, scaling + 3, false, column, k);
    }
}

typedef double Quad __attribute__((vector_size(4 * sizeof(double)), may_alias));

LANE_INLINE void add_block(MatrixShape shape, const double *a, const double *b, double *sums) {
    Quad left[BLOCK_ROWS], right[BLOCK_ROWS];
    for (int row = 0; row < BLOCK_ROWS; row++) {
        left[row] = ((const Quad *)&sums[row * shape.n])[0];
        right[row] = ((const Quad *)&sums[row * shape.n])[1];
    }
    for (int k = 0; k < shape.k; k++) {
        const Quad *factors = (const Quad *)&b[k * shape.n];
        for (int row = 0; row < BLOCK_ROWS; row++) {
            left[row] += a[row * shape.k + k] * factors[0];
            right[row] += a[row * shape.k + k] * factors[1];
        }
    }
    for (int row = 0; row < BLOCK_ROWS; row++) {
        ((Quad *)&sums[row * shape.n])[0] = left[row];
        ((Quad *)&sums[row * shape.n])[1] = right[row];
    }
}

LANE_INLINE void add_exact_products(MatrixShape shape, const double *a, const double *b, double *sums) {
    for (int row = 0; row < shape.m; row += BLOCK_ROWS)
        for (int column = 0; column < shape.n; column += BLOCK_COLUMNS)
            add_block(shape, &a[row * shape.k], &b[column], &sums[row * shape.n + column]);
}

/* Products of doubles, which are fused in the order of k, or counts of the bits that differ. */
LANE_INLINE void add_other_terms(const AluMode *mode, const double *a, const double *b, double *sums) {
    MatrixShape shape = mode->product->shape;
    for (int i = 0; i < shape.m * shape.n; i++) {
        for (int k = 0; k < shape.k; k++) {
            double left = a[i / shape.n * shape.k + k], right = b[k * shape.n + i % shape.n];
            sums[i] = mode->flags & ALU_XOR ? sums[i] + (left != right) : fma(left, right, sums[i]);
        }
    }
}

// NOLINTEND(clang-analyzer-core.*)

WARP_FUNCTION(multiply) {
    const AluMode *mode = mode_of(op);
    const AluProduct *product = mode->product;
    _Alignas(Row) double a[MOST_A_ELEMENTS], b[MOST_B_ELEMENTS], sums[MOST_C_ELEMENTS];
    gather(&product->a, inputs, a);
    gather(&product->b, inputs + product->first_b, b);
    gather(&product->c, inputs + product->first_c, sums);
    if (product->scales)
        apply_scales(mode, inputs, a, b);
    if (mode->flags & ALU_XOR || product->a.type->format == &FLOAT_F64)
        add_other_terms(mode, a, b, sums);
    else
        add_exact_products(product->shape, a, b, sums);
    scatter(mode, sums, outputs);
}

/* Lane 4r + t holds columns 2t and 2t + 1 of row r. */
LANE_INLINE uint32_t matrix_element(const Row *matrix, int row, int column) {
    return matrix->u32[4 * row + column / 2] >> (column % 2 * 16) & 0xFFFF;
}

LANEWISE(transpose, u32,
         matrix_element(inputs[0], lane % 4 * 2, lane / 4) |
             matrix_element(inputs[0], lane % 4 * 2 + 1, lane / 4) << 16)

static size_t register_count(const PtxOperand *operand) {
    return operand->kind == PTX_VECTOR ? operand->item_count : 1;
}

void alu_plan_product(Arena *arena, const PtxInstruction *instruction, AluOp *op, AluMode *mode) {
    AluProduct *product = ARENA_NEW(arena, AluProduct);
    MatrixShape shape;
    matrix_shape_of(instruction, &shape);
    /* A wmma.mma of halves names only the types of D and C. */
    const AluType *half = alu_type_named(text_of("f16"));
    bool names_factors = mode->type_count > 2;
    const AluType *d = mode->types[0], *c = mode->types[names_factors ? 3 : 1];
    const AluType *a = names_factors ? mode->types[1] : half, *b = names_factors ? mode->types[2] : half;
    bool has_bytes =
        ptx_has_modifier(instruction, "kind::f8f6f4") || ptx_has_modifier(instruction, "kind::mxf8f6f4");
    product->shape = shape;
    product->a = fragment_new(arena, shape, MATRIX_A, a, has_bytes ? 8 : a->bits);
    product->b = fragment_new(arena, shape, MATRIX_B, b, has_bytes ? 8 : b->bits);
    product->c = fragment_new(arena, shape, MATRIX_C, c, c->bits);
    product->d = fragment_new(arena, shape, MATRIX_C, d, d->bits);
    product->first_b = register_count(&instruction->operands[1]);
    product->first_c = product->first_b + register_count(&instruction->operands[2]);
    product->first_scale = product->first_c + register_count(&instruction->operands[3]);
    if (ptx_has_modifier(instruction, "block_scale"))
        product->scales = ptx_has_modifier(instruction, "scale_vec::4X") ? 4 : shape.k / 32;
    mode->product = product;
    op->flops = (uint32_t)(2 * shape.m * shape.n * shape.k / WARP_LANES);
}

// clang-format off
#define MMA(shape, types, operands) {"mma", "sync aligned " shape " row col " types, operands, COST_TENSOR, WARP(multiply)}
#define SM120_MMA(shape, types, operands) {"mma", "sync aligned " shape " row col " types, operands, COST_TENSOR, WARP(multiply), .target = "sm_120a"}
#define WMMA(shape, types, operands) {"wmma", "mma sync aligned " shape " " types, operands, COST_TENSOR, WARP(multiply)}
// clang-format on

#define BYTES "satfinite? s32 s8|u8 s8|u8 s32"
#define NIBBLES "satfinite? s32 s4|u4 s4|u4 s32"
#define BITS "s32 b1 b1 s32 xor|and popc"
#define FP8 "e4m3|e5m2 e4m3|e5m2"
#define F8F6F4 "e4m3|e5m2|e3m2|e2m3|e2m1 e4m3|e5m2|e3m2|e2m3|e2m1"
#define SCALED "4f = 4u 2u 4f u 2h u 2h"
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
