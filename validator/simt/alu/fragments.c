/* Every layout is made of tiles of eight lines. A line belongs to four neighbouring lanes, each of which has
 * a run of elements that are next to each other. Lines are rows of A and C, and columns of B. The PTX ISA
 * states this for mma. For wmma it leaves the layout open, and this is the one that cards are known to use.
 */
#include "validator/simt/alu/fragments.h"

#include <assert.h>
#include <stdio.h>

bool matrix_shape_of(const PtxInstruction *instruction, MatrixShape *shape) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (sscanf(instruction->modifiers[i], "m%3dn%3dk%3d", &shape->m, &shape->n, &shape->k) == 3)
            return true;
    return false;
}

typedef struct {
    bool lines_are_rows;
    int lines, line_size, run;
    int stack; /* Tiles go this many down, then along the lines, then down again. */
} Tiling;

static Tiling tiling_of(MatrixShape shape, MatrixRole role, const Fragment *fragment) {
    bool is_transposed = matrix_is_transposed(shape);
    Tiling tiling = {.lines_are_rows = role == MATRIX_C ? !is_transposed : role == MATRIX_A};
    tiling.lines = tiling.lines_are_rows ? fragment->rows : fragment->columns;
    tiling.line_size = tiling.lines_are_rows ? fragment->columns : fragment->rows;
    tiling.run = role == MATRIX_C ? 2 : fragment_register_elements(fragment);
    tiling.stack = tiling.lines > TILE_LINES && (role != MATRIX_B || is_transposed) ? 2 : 1;
    return tiling;
}

static int place_of(const Tiling *tiling, int lane, int element) {
    int tile = element / tiling->run, tile_size = LINE_LANES * tiling->run;
    int tiles_along = tiling->line_size / tile_size, stack = tile / tiling->stack;
    int line = (stack / tiles_along * tiling->stack + tile % tiling->stack) * TILE_LINES + lane / LINE_LANES;
    int along = stack % tiles_along * tile_size + lane % LINE_LANES * tiling->run + element % tiling->run;
    return tiling->lines_are_rows ? line * tiling->line_size + along : along * tiling->lines + line;
}

Fragment fragment_new(MatrixShape shape, MatrixRole role, const AluType *type, int element_bits) {
    Fragment fragment = {
        .type = type,
        .element_bits = element_bits,
        .rows = role == MATRIX_B ? shape.k : shape.m,
        .columns = role == MATRIX_A ? shape.k : shape.n,
    };
    int count = fragment.rows * fragment.columns;
    fragment.registers = count / WARP_LANES / fragment_register_elements(&fragment);
    return fragment;
}

#define WMMA_SHAPES "m16n16k16|m32n8k16|m8n32k16"
#define WMMA_ACCESS "sync aligned? row|col global|shared|shared::cta? "

static const AluForm wmma_accesses[] = {
    {.modifiers = "load a|b " WMMA_ACCESS WMMA_SHAPES " f16|bf16|s8|u8"},
    {.modifiers = "load a|b " WMMA_ACCESS "m16n16k8 tf32"},
    {.modifiers = "load a|b " WMMA_ACCESS "m8n8k32 s4|u4"},
    {.modifiers = "load a|b " WMMA_ACCESS "m8n8k128 b1"},
    {.modifiers = "load|store a|b|c|d " WMMA_ACCESS "m8n8k4 f64"},
    {.modifiers = "load|store c|d " WMMA_ACCESS WMMA_SHAPES " f16|f32|s32"},
    {.modifiers = "load|store c|d " WMMA_ACCESS "m16n16k8 f32"},
    {.modifiers = "load|store c|d " WMMA_ACCESS "m8n8k32|m8n8k128 s32"},
};

static bool is_wmma_access(const PtxInstruction *instruction) {
    for (size_t i = 0; strcmp(instruction->opcode, "wmma") == 0 && i < COUNT_OF(wmma_accesses); i++)
        if (alu_modifiers_fit(&wmma_accesses[i], instruction))
            return true;
    return false;
}

bool alu_wmma_layout(Arena *arena, const PtxInstruction *instruction, WmmaLayout *layout) {
    MatrixShape shape;
    if (!is_wmma_access(instruction) || !matrix_shape_of(instruction, &shape))
        return false;
    AluMode mode = {0};
    alu_read_modifiers(instruction, &mode);
    const AluType *type = mode.types[0];
    MatrixRole role = ptx_has_modifier(instruction, "a")   ? MATRIX_A
                      : ptx_has_modifier(instruction, "b") ? MATRIX_B
                                                           : MATRIX_C;
    Fragment fragment = fragment_new(shape, role, type, type->bits);
    /* An f16 factor always takes eight registers, and repeats itself to fill them. */
    int registers = type->format == &FLOAT_F16 && role != MATRIX_C ? 8 : fragment.registers;
    int elements = registers * fragment_register_elements(&fragment);
    int distinct = fragment.registers * fragment_register_elements(&fragment);
    assert(distinct > 0);
    uint16_t *places = ARENA_ARRAY(arena, uint16_t, (size_t)(WARP_LANES * elements));
    Tiling tiling = tiling_of(shape, role, &fragment);
    for (int i = 0; i < WARP_LANES * elements; i++)
        places[i] = (uint16_t)place_of(&tiling, i / elements, i % elements % distinct);
    *layout = (WmmaLayout){
        fragment.rows, fragment.columns, type->bits, registers, ptx_has_modifier(instruction, "row"), places};
    return true;
}
