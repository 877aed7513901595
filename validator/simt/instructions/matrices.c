/* ldmatrix, stmatrix, wmma.load and wmma.store. Each moves a tile between memory, in pieces that lanes carry
 * as ordinary requests, and the registers of the whole warp. The lanes meet at each, but that orders no
 * memory. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

enum {
    PIECE_BYTES = 16,
    MOST_TILE_BYTES = 2048,
};

/* The matrix as it lies in memory, without the gaps between its rows. */
typedef struct {
    uint8_t bytes[MOST_TILE_BYTES];
    Mark marks[MOST_TILE_BYTES];
    bool is_tainted;
} Tile;

typedef struct {
    uint32_t rows, row_bytes; /* Powers of two. In memory, a column-major matrix's columns are its rows. */
    uint32_t element_bits;
    uint32_t unit; /* The bytes that stay together: an element, or a register of narrow ones. */
    uint32_t registers, register_bytes;
    uint32_t distinct; /* When not 0, the registers after this many repeat the first ones. */
    uint16_t *places;  /* Of each unit of each lane of each register, in the tile. */
    bool needs_wide_rows;
    bool is_in_order;     /* The registers, one after the other, are the tile. */
    uint32_t packed_bits; /* When not 0, a row starts with 16 such elements, and each gets a byte. */
} TileLayout;

static uint32_t units_in_register(const TileLayout *layout) {
    return layout->register_bytes / layout->unit;
}

static void read_pieces(Machine *machine, Request *request, Tile *tile, uint32_t start) {
    request_locate(machine, request);
    request_read(machine, request);
    count_request(machine, request, false);
    if (request->lanes == ALL_LANES && request->size == PIECE_BYTES) {
#pragma GCC unroll 32
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            memcpy(tile->bytes + start + lane * PIECE_BYTES, request->bytes[lane], PIECE_BYTES);
    } else {
        FOR_EACH_LANE (lane, request->lanes)
            copy_value(tile->bytes + start + lane * request->size, request->bytes[lane], request->size);
    }
    if (request->tainted != 0 && !tile->is_tainted) {
        memset(tile->marks, MARK_CLEAN, sizeof tile->marks);
        tile->is_tainted = true;
    }
    FOR_EACH_LANE (lane, request->tainted)
        memcpy(tile->marks + start + lane * request->size, request->carried[lane], request->size);
}

static void write_pieces(Machine *machine, Request *request, const Tile *tile, uint32_t start) {
    request_locate(machine, request);
    FOR_EACH_LANE (lane, request->lanes) {
        memcpy(request->data[lane], tile->bytes + start + lane * request->size, request->size);
        if (tile->is_tainted)
            memcpy(request->carried[lane], tile->marks + start + lane * request->size, request->size);
    }
    request->tainted = tile->is_tainted ? request->lanes : 0;
    request_write(machine, request);
    count_request(machine, request, false);
}

INLINED void fill_register(Row *row, const Tile *tile, const uint16_t *places, uint32_t count,
                           uint32_t unit) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < count; i++)
        memcpy((uint8_t *)row + i * unit, tile->bytes + places[i], unit);
}

LANE_LOOPS static void tile_to_registers(Machine *machine, const Op *op, const Tile *tile) {
    const TileLayout *layout = op->detail;
    uint32_t units = units_in_register(layout), count = WARP_LANES * units;
    const Row *filled[MOST_OPERANDS];
    for (uint32_t i = 0; i < layout->registers; i++) {
        const uint16_t *places = layout->places + i * count;
        Row *row = output_row(machine, op, i);
        filled[i] = row;
        if (layout->distinct && i >= layout->distinct)
            memmove(row->u32, filled[i - layout->distinct]->u32, sizeof row->u32);
        else if (layout->is_in_order)
            memcpy(row->u32, tile->bytes + i * sizeof row->u32, sizeof row->u32);
        else if (layout->unit == 4)
            fill_register(row, tile, places, count, 4);
        else if (layout->unit == 2)
            fill_register(row, tile, places, count, 2);
        else
            fill_register(row, tile, places, count, layout->unit);
        output_finish(machine, op, i, row);
        if (!tile->is_tainted && !machine->warp->is_tainted && !machine->warp->steering.frame)
            continue;
        Taint taint = {0};
        for (uint32_t unit = 0; tile->is_tainted && unit < count; unit++)
            if (tile->marks[places[unit]] != MARK_CLEAN)
                taint = taint_merge(taint, (Taint){lane_bit(unit / units), tile->marks[places[unit]]});
        taint_set(machine, op->outputs[i], taint);
    }
}

/* The registers are the op's last inputs. */
static void registers_to_tile(Machine *machine, const Op *op, Tile *tile) {
    const TileLayout *layout = op->detail;
    uint32_t units = units_in_register(layout), count = WARP_LANES * units;
    for (uint32_t i = 0; i < layout->registers; i++) {
        size_t input = op->input_count - layout->registers + i;
        const uint8_t *values = (const uint8_t *)input_row(machine, op, input);
        Taint taint = taint_of(machine, op->inputs[input]);
        tile->is_tainted |= taint.lanes != 0;
        for (uint32_t unit = 0; unit < count; unit++) {
            uint16_t place = layout->places[i * count + unit];
            memcpy(tile->bytes + place, values + unit * layout->unit, layout->unit);
            memset(tile->marks + place, has_lane(taint.lanes, unit / units) ? taint.mark : MARK_CLEAN,
                   layout->unit);
        }
    }
}

/* Each of the first lanes gives the address of one row. */
static void move_addressed_rows(Machine *machine, const Op *op, Tile *tile, bool is_store) {
    const TileLayout *layout = op->detail;
    Request request;
    request_open(&request, op, ALL_LANES >> (WARP_LANES - layout->rows), PIECE_BYTES, is_store);
    if (request.lanes & ~machine->lanes)
        fail(machine, "barrier_divergence", op->line, "All 32 lanes must run a matrix instruction together.",
             "%s runs `%s` without the rest of its warp.", name_lane(machine, lowest_lane(machine->lanes)),
             op->instruction->mnemonic);
    request_aim(machine, &request, 0, op->offset, op->space);
    if (is_store)
        write_pieces(machine, &request, tile, 0);
    else
        read_pieces(machine, &request, tile, 0);
}

/* The documentation asks for more alignment than the hardware's instructions need. Only what fails is
 * refused. */
LANE_LOOPS static void move_strided_rows(Machine *machine, const Op *op, Tile *tile, bool is_store) {
    const TileLayout *layout = op->detail;
    uint32_t first = lowest_lane(machine->lanes), size = layout->rows * layout->row_bytes;
    Request request;
    request_open(&request, op, machine->lanes, PIECE_BYTES, is_store);
    request_aim(machine, &request, 0, op->offset, op->space);
    uint64_t start = request.addresses[first];
    uint64_t stride =
        (uint64_t)((int64_t)(int32_t)input_value(machine, op, 1, first) * layout->element_bits / 8);
    uint32_t piece = PIECE_BYTES, row_bits = (uint32_t)__builtin_ctz(layout->row_bytes);
    while (piece > WORD_BYTES &&
           (layout->row_bytes % piece != 0 || (!layout->needs_wide_rows && (start | stride) % piece != 0)))
        piece /= 2;
    for (uint32_t done = 0; done < size; done += WARP_LANES * piece) {
        uint32_t pieces = (size - done) / piece;
        request_open(&request, op, pieces >= WARP_LANES ? ALL_LANES : lane_bit(pieces) - 1, piece, is_store);
        for (uint32_t lane = 0, place = done; lane < WARP_LANES; lane++, place += piece)
            request.addresses[lane] =
                start + (place >> row_bits) * stride + (place & (layout->row_bytes - 1));
        if (is_store)
            write_pieces(machine, &request, tile, done);
        else
            read_pieces(machine, &request, tile, done);
    }
}

static void unpack_rows(Tile *tile, const TileLayout *layout) {
    uint32_t bits = layout->packed_bits;
    for (uint32_t start = 0; start < layout->rows * PIECE_BYTES; start += PIECE_BYTES) {
        unsigned __int128 packed;
        memcpy(&packed, tile->bytes + start, sizeof packed);
        for (uint32_t i = PIECE_BYTES; i-- > 0;) {
            tile->bytes[start + i] = (uint8_t)(packed >> (i * bits)) & ((1 << bits) - 1);
            tile->marks[start + i] = tile->is_tainted ? tile->marks[start + i * bits / 8] : MARK_CLEAN;
        }
    }
}

static void run_matrix_move(Machine *machine, const Op *op) {
    bool is_store = op->output_count == 0;
    Tile tile;
    tile.is_tainted = false;
    order_meet_lanes(machine, ALL_LANES);
    if (is_store)
        registers_to_tile(machine, op, &tile);
    if (op->variant)
        move_strided_rows(machine, op, &tile, is_store);
    else
        move_addressed_rows(machine, op, &tile, is_store);
    if (((const TileLayout *)op->detail)->packed_bits)
        unpack_rows(&tile, op->detail);
    if (!is_store)
        tile_to_registers(machine, op, &tile);
    order_meet_lanes(machine, ALL_LANES);
    machine->warp->busy |= machine->lanes;
}

static TileLayout *new_layout(Decoder *decoder, Op *op, TileLayout layout) {
    TileLayout *kept = ARENA_NEW(decoder->arena, TileLayout);
    *kept = layout;
    kept->places =
        ARENA_ARRAY(decoder->arena, uint16_t, layout.registers * WARP_LANES * units_in_register(&layout));
    op->detail = kept;
    op->run = run_matrix_move;
    op->needs_whole_warp = true;
    op->space = instruction_space(decoder->instruction);
    return kept;
}

static bool add_fragment(Decoder *decoder, Op *op, const PtxOperand *fragment, bool is_store) {
    const TileLayout *layout = op->detail;
    size_t before = op->input_count;
    if (decoder->program->is_host)
        return false;
    op->access = is_store ? ACCESS_STORE : ACCESS_WARP_READ;
    op->stores_inputs = is_store;
    if (is_store)
        return add_input(decoder, op, fragment,
                         (Type){(uint8_t)(8 * layout->register_bytes), op->type.kind}) &&
               op->input_count - before == layout->registers;
    return add_output(decoder, op, fragment) && op->output_count == layout->registers;
}

typedef enum {
    BY_ROWS,
    HALVES_TRANSPOSED,
    BYTES_16_BY_16, /* These two are always transposed. */
    BYTES_16_BY_8,
} RowShape;

/* Where a unit of a lane's register lies in rows of 16 bytes. Four lanes in turn share a line of the matrix.
 */
static uint32_t place_in_rows(RowShape shape, uint32_t number, uint32_t lane, uint32_t unit) {
    uint32_t line = lane / 4, part = lane % 4;
    switch (shape) {
    case BY_ROWS:
        return (8 * number + line) * PIECE_BYTES + 4 * part;
    case HALVES_TRANSPOSED:
        return (8 * number + 2 * part + unit) * PIECE_BYTES + 2 * line;
    case BYTES_16_BY_16:
        return (number / 2 * 16 + 4 * part + unit) * PIECE_BYTES + line + number % 2 * 8;
    default:
        return (8 * number + 2 * part + unit % 2) * PIECE_BYTES + line + unit / 2 * 8;
    }
}

static bool decode_rows(Decoder *decoder, Op *op, bool is_store) {
    static const uint32_t units[] = {
        [BY_ROWS] = 4, [HALVES_TRANSPOSED] = 2, [BYTES_16_BY_16] = 1, [BYTES_16_BY_8] = 1};
    const PtxOperand *operands = decoder->instruction->operands;
    int doublings = find_modifier(decoder, (const char *[]){"x1", "x2", "x4"}, 3);
    int packing = find_modifier(decoder, (const char *[]){"b4x16_p64", "b6x16_p32"}, 2);
    RowShape shape = has_modifier(decoder, "trans") ? HALVES_TRANSPOSED : BY_ROWS;
    if (has_modifier(decoder, "m16n16") || has_modifier(decoder, "m16n8"))
        shape = is_store ? BYTES_16_BY_8 : BYTES_16_BY_16;
    uint32_t count = doublings < 0 ? 0 : (shape == BYTES_16_BY_16 ? 2U : 1U) << doublings;
    if (count == 0 || 8 * count > WARP_LANES)
        return false;
    TileLayout *layout = new_layout(decoder, op,
                                    (TileLayout){.rows = 8 * count,
                                                 .row_bytes = PIECE_BYTES,
                                                 .unit = units[shape],
                                                 .registers = count,
                                                 .register_bytes = 4,
                                                 .is_in_order = shape == BY_ROWS,
                                                 .packed_bits = packing < 0 ? 0 : 4 + 2 * (uint32_t)packing});
    uint32_t each = units_in_register(layout);
    for (uint32_t i = 0; i < count * WARP_LANES * each; i++)
        layout->places[i] =
            (uint16_t)place_in_rows(shape, i / each / WARP_LANES, i / each % WARP_LANES, i % each);
    return add_address(decoder, op, &operands[!is_store], op->space, &op->offset) &&
           add_fragment(decoder, op, &operands[is_store], is_store);
}

bool decode_load_matrix(Decoder *decoder, Op *op) {
    return decode_rows(decoder, op, false);
}

bool decode_store_matrix(Decoder *decoder, Op *op) {
    return decode_rows(decoder, op, true);
}

static void place_fragment(TileLayout *layout, const WmmaLayout *wmma) {
    uint32_t units = units_in_register(layout), elements_in_unit = 8 * layout->unit / layout->element_bits;
    for (uint32_t i = 0; i < layout->registers * WARP_LANES * units; i++) {
        uint32_t number = i / (WARP_LANES * units), lane = i / units % WARP_LANES;
        uint32_t place =
            wmma->places[((lane * layout->registers + number) * units + i % units) * elements_in_unit];
        if (!wmma->row_major)
            place = place % (uint32_t)wmma->columns * (uint32_t)wmma->rows + place / (uint32_t)wmma->columns;
        layout->places[i] = (uint16_t)(place * layout->element_bits / 8);
    }
}

/* Where the elements of every register are neighbours in memory too, it moves whole. */
static void join_units(TileLayout *layout) {
    uint32_t units = units_in_register(layout), count = layout->registers * WARP_LANES;
    for (uint32_t i = 0; i < count * units; i++)
        if (layout->places[i] != layout->places[i - i % units] + i % units * layout->unit)
            return;
    for (uint32_t i = 0; i < count; i++)
        layout->places[i] = layout->places[i * units];
    layout->unit = layout->register_bytes;
}

/* fragment, [address] [, stride] for a load, and the first two the other way round for a store. */
bool decode_wmma(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    if (has_modifier(decoder, "mma"))
        return decode_compute(decoder, op);
    WmmaLayout wmma;
    if (!alu_wmma_layout(decoder->arena, instruction, &wmma) ||
        wmma.rows * wmma.columns * wmma.element_bits > 8 * MOST_TILE_BYTES)
        return false;
    bool is_store = has_modifier(decoder, "store");
    uint32_t bits = (uint32_t)wmma.element_bits,
             row_elements = (uint32_t)(wmma.row_major ? wmma.columns : wmma.rows);
    TileLayout *layout = new_layout(decoder, op,
                                    (TileLayout){
                                        .rows = (uint32_t)(wmma.row_major ? wmma.rows : wmma.columns),
                                        .row_bytes = row_elements * bits / 8,
                                        .element_bits = bits,
                                        .unit = bits < 8 ? 4 : bits / 8,
                                        .registers = (uint32_t)wmma.registers,
                                        .register_bytes = bits == 64 ? 8 : 4,
                                    });
    /* From shared memory, halves come by ldmatrix. */
    layout->needs_wide_rows =
        op->space == PTX_SHARED && bits == 16 && (has_modifier(decoder, "a") || has_modifier(decoder, "b"));
    layout->distinct = layout->rows * layout->row_bytes / (WARP_LANES * layout->register_bytes);
    place_fragment(layout, &wmma);
    join_units(layout);
    op->variant = true;
    return add_address(decoder, op, &instruction->operands[!is_store], op->space, &op->offset) &&
           (instruction->operand_count > 2 ? add_input(decoder, op, &instruction->operands[2], TYPE_U32)
                                           : add_constant(decoder, op, row_elements, 32)) &&
           add_fragment(decoder, op, &instruction->operands[is_store], is_store);
}
