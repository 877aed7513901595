#include "validator/simt/alu/product.h"

static size_t register_count(const PtxOperand *operand) {
    return operand->kind == PTX_VECTOR ? operand->item_count : 1;
}

static const float *values_of(Arena *arena, const AluType *type, bool has_sign) {
    if (type->format == NULL || type->bits > 8)
        return NULL;
    float *values = ARENA_ARRAY(arena, float, UINT8_MAX + 1);
    for (uint32_t bits = 0; bits <= UINT8_MAX; bits++) {
        double value = float_decode(type->format, bits);
        values[bits] = (float)(has_sign ? value : fabs(value));
    }
    return values;
}

static Factor factor_new(Arena *arena, MatrixShape shape, MatrixRole role, const AluType *type,
                         bool has_bytes) {
    Factor factor = {.fragment = fragment_new(shape, role, type, has_bytes ? 8 : type->bits),
                     .tiles = (role == MATRIX_A ? shape.m : shape.n) / TILE_LINES,
                     .values = values_of(arena, type, true)};
    factor.depth = factor.fragment.registers / factor.tiles;
    return factor;
}

static void plan_sums(const PtxInstruction *instruction, AluProduct *product) {
    const Fragment *factor = &product->tall.fragment;
    if (factor->type->format == NULL || factor->type->format == &FLOAT_F64)
        product->summation = SUM_IN_ORDER;
    else
        product->summation = factor->element_bits == 4 ? SUM_GROUPED : SUM_ALIGNED;
    product->sum_format = product->c.type == product->d.type ? product->c.type->format : &FLOAT_F32;
    /* A card runs a wmma.mma of tf32 as two products with a k of 4. */
    bool is_split = strcmp(instruction->opcode, "wmma") == 0 && factor->type->format == &FLOAT_TF32;
    product->passes = is_split ? 2 : 1;
    product->has_half_blocks = factor->element_bits == 16 && product->terms == 16 && product->metadata == 0 &&
                               product->c.element_bits == 32 && product->d.element_bits == 32;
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
    bool is_sparse =
        ptx_has_modifier(instruction, "sp") || ptx_has_modifier(instruction, "sp::ordered_metadata");
    product->terms = is_sparse ? shape.k / 2 : shape.k;
    Factor left = factor_new(arena, (MatrixShape){shape.m, shape.n, product->terms}, MATRIX_A, a, has_bytes);
    Factor right = factor_new(arena, shape, MATRIX_B, b, has_bytes);
    right.first_input = register_count(&instruction->operands[1]);
    product->first_c = right.first_input + register_count(&instruction->operands[2]);
    size_t after_c = product->first_c + register_count(&instruction->operands[3]);
    product->metadata = is_sparse ? after_c : 0;
    left.first_scale = is_sparse ? after_c + 2 : after_c;
    right.first_scale = left.first_scale + 3;
    product->tall = matrix_is_transposed(shape) ? right : left;
    product->wide = matrix_is_transposed(shape) ? left : right;
    product->c = fragment_new(shape, MATRIX_C, c, c->bits);
    product->d = fragment_new(shape, MATRIX_C, d, d->bits);
    if (ptx_has_modifier(instruction, "block_scale")) {
        product->scales = ptx_has_modifier(instruction, "scale_vec::4X") ? 4 : product->terms / 32;
        product->scale_format = mode->types[4]->format;
        product->scale_values = values_of(arena, mode->types[4], false);
    }
    plan_sums(instruction, product);
    mode->product = product;
    op->flops = (uint32_t)(2 * shape.m * shape.n * shape.k / WARP_LANES);
}

/* A keeps two of every four cells, and two bits of metadata say which each one is. A cell has 16 bits, or 8
 * for the narrow types. Of the four lanes that hold a line, the selector picks those with its metadata. */
int product_sparse_place(const AluProduct *product, const Row *const *inputs, int tile, int step, int lane,
                         int element) {
    int bits = product->tall.fragment.element_bits, cell_bits = bits >= 16 ? 16 : 8, cells = 32 / cell_bits;
    int cell = lane % LINE_LANES * cells + element * bits / cell_bits;
    uint32_t selector = inputs[product->metadata + 1]->u32[0];
    uint32_t holder = selector * (uint32_t)product->tall.depth + (uint32_t)step;
    int shift = 2 * cell;
    if (cell_bits == 16)
        shift += 16 * tile;
    else
        holder = 2 * holder + (uint32_t)tile;
    uint32_t word = inputs[product->metadata]->u32[lane - lane % LINE_LANES + (int)(holder % LINE_LANES)];
    int place = (step * LINE_LANES * cells + cell) / 2 * 4 + (int)(word >> shift & 3);
    return (place * cell_bits + element * bits % cell_bits) / bits;
}
