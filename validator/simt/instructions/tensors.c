/* Bulk copies through tensor maps (TMA), and the instructions that make such maps on the device. */
#include "validator/simt/instructions/copies.h"
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/map_fences.h"
#include "validator/simt/instructions/mbarrier.h"
#include "validator/simt/tensor_map.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

enum {
    BOX_ALIGNMENT = 128,
    NAN_FILLING = 0x7FF7,
    MAP_PIECES = TENSOR_MAP_BYTES / COPY_PIECE,
};

/* A copy's inputs. The coordinates are followed by a load's mbarrier and its multicast mask. */
enum {
    BOX,
    MAP,
    COORDINATES
};

typedef struct {
    size_t rank;
    int64_t map_offset, barrier_offset;
    bool multicasts, reduces;
    Update updates[MAP_TYPE_COUNT]; /* With no bits for the types that the reduction lacks. */
} TensorDetail;

/* Maps. */

static void open_map(Request *request, const Op *op, uint32_t lane, uint64_t address, uint32_t piece,
                     bool is_store) {
    request_open(request, op, lane_bit(lane), COPY_PIECE, is_store);
    request->kind = is_store ? ACCESS_STORE : ACCESS_READ;
    request->addresses[lane] = address + piece * COPY_PIECE;
}

static uint32_t last_store_time(const Request *request, uint32_t lane, uint32_t latest) {
    for (uint32_t word = 0; has_lane(request->watched, lane) && word < COPY_PIECE / WORD_BYTES; word++) {
        uint32_t time = request->histories[lane][word].stores.time;
        latest = time > latest && time < FIRST_COPY_TIME ? time : latest;
    }
    return latest;
}

/* One lane reads all of it. Its padding may never have been written. Gives the time of this launch's last
 * store to it, or 0. */
static uint32_t read_map(Machine *machine, const Op *op, uint32_t lane, uint64_t address, uint8_t *bytes) {
    if (address % TENSOR_MAP_ALIGNMENT != 0)
        fail_misaligned(machine, (Access){op->line, lane, address, TENSOR_MAP_ALIGNMENT, false});
    uint32_t written_at = 0;
    for (uint32_t piece = 0; piece < MAP_PIECES; piece++) {
        Request request;
        open_map(&request, op, lane, address, piece, false);
        request_locate(machine, &request);
        request_read(machine, &request);
        memcpy(bytes + piece * COPY_PIECE, request.bytes[lane], COPY_PIECE);
        Mark mark = request_mark(&request, lane, 0, WORD_BYTES);
        if (mark != MARK_CLEAN && piece * COPY_PIECE < sizeof(TensorMap))
            taint_fail(machine, mark, "is used as a tensor map", op->line);
        written_at = last_store_time(&request, lane, written_at);
    }
    return written_at;
}

static void write_map(Machine *machine, const Op *op, uint32_t lane, uint64_t address, const uint8_t *bytes) {
    for (uint32_t piece = 0; piece < MAP_PIECES; piece++) {
        Request request;
        open_map(&request, op, lane, address, piece, true);
        request_locate(machine, &request);
        memcpy(request.data[lane], bytes + piece * COPY_PIECE, COPY_PIECE);
        request_write(machine, &request);
    }
}

static void check_support(Machine *machine, const Op *op, const TensorMap *map) {
    const char *lacking = NULL;
    if (map->interleave != 0)
        lacking = "an interleaved layout";
    else if (map->swizzle > SWIZZLE_128 || map->has_wide_atoms)
        lacking = "a swizzle that moves more than 16 bytes together";
    else if (map->swizzle != SWIZZLE_NONE && tensor_map_row_bytes(map) < swizzle_span(map->swizzle))
        lacking = "a box that is narrower than its swizzle";
    else if (map->type >= MAP_U4_PADDED && op->space != PTX_SHARED)
        lacking = "a padded type, for a store";
    if (lacking)
        fail_unsupported(machine, GAP_INSTRUCTION, op->line, "The CPU engine lacks tensor maps with %s.",
                         lacking);
}

static TensorMap map_of_copy(Machine *machine, const Op *op, uint32_t lane) {
    const TensorDetail *detail = op->detail;
    uint64_t address = request_address(machine, op, lane, MAP, detail->map_offset, PTX_GENERIC);
    if (window_of(address) == LOCAL_WINDOW || window_of(address) == SHARED_WINDOW)
        fail(machine, "out_of_bounds", op->line,
             "Declare the parameter as `const __grid_constant__ CUtensorMap`, or keep the map in global "
             "memory.",
             "%s gives a bulk copy a tensor map in %s memory.", name_lane(machine, lane),
             window_of(address) == LOCAL_WINDOW ? "local" : "shared");
    uint8_t bytes[TENSOR_MAP_BYTES];
    uint32_t written_at = read_map(machine, op, lane, address, bytes);
    map_check_fences(machine, op, lane, address, bytes, written_at);
    TensorMap map;
    memcpy(&map, bytes, sizeof map);
    char text[LONGEST_MAP_FAULT];
    const char *fault = tensor_map_fault(&map, text);
    if (fault == NULL && map.rank != detail->rank)
        fault = "its rank is not the number of the copy's coordinates";
    if (fault)
        fail(machine, "invalid_launch", op->line, "Check that cuTensorMapEncodeTiled returns CUDA_SUCCESS.",
             "%s gives a bulk copy a tensor map that is not valid: %s.", name_lane(machine, lane), fault);
    check_support(machine, op, &map);
    return map;
}

/* Copies. */

/* A box of a tensor, and the place of its next row. */
typedef struct {
    const TensorMap *map;
    int64_t corner[MOST_TENSOR_RANK];
    uint32_t row[MOST_TENSOR_RANK];
    uint64_t shared; /* Before the swizzle. */
    uint64_t bytes;  /* So far, as an mbarrier counts them. */
} Box;

/* Address bits from 7 up are folded into those from 4 up. */
static uint64_t swizzled(const TensorMap *map, uint64_t address) {
    return address ^ ((address >> 3) & (swizzle_span(map->swizzle) - COPY_PIECE));
}

/* False when the row lies outside the tensor. */
static bool find_row(const Box *box, uint64_t *address) {
    const TensorMap *map = box->map;
    *address = map->address;
    for (size_t axis = 1; axis < map->rank; axis++) {
        int64_t index = box->corner[axis] + box->row[axis];
        if (index < 0 || (uint64_t)index >= map->sizes[axis])
            return false;
        *address += (uint64_t)index * map->strides[axis - 1];
    }
    return true;
}

static void move_row(Copy *copy, Box *box) {
    const TensorMap *map = box->map;
    int64_t bits = map_type_bits(map->type), length = (int64_t)map->sizes[0] * bits / 8;
    int64_t piece = map->type >= MAP_U4_PADDED ? COPY_PIECE * bits / 8 : COPY_PIECE;
    int64_t start = box->corner[0] * bits / 8, end = start + map->box[0] * bits / 8;
    uint64_t row;
    bool is_inside = find_row(box, &row);
    for (int64_t at = start; at < end; at += piece, box->shared += COPY_PIECE) {
        int64_t size = !is_inside || at < 0 || at >= length ? 0 : (length - at < piece ? length - at : piece);
        if (copy->op->space == PTX_SHARED)
            copy_piece(copy, swizzled(map, box->shared), row + (uint64_t)at, (uint32_t)size);
        else
            copy_piece(copy, row + (uint64_t)at, swizzled(map, box->shared), (uint32_t)size);
    }
    box->bytes += (uint64_t)(end - start);
}

static bool next_row(Box *box) {
    for (size_t axis = 1; axis < box->map->rank; axis++) {
        box->row[axis] += box->map->steps[axis];
        if (box->row[axis] < box->map->box[axis])
            return true;
        box->row[axis] = 0;
    }
    return false;
}

static uint64_t box_bytes(const TensorMap *map) {
    uint64_t bytes = tensor_map_row_bytes(map);
    for (size_t axis = 1; axis < map->rank; axis++)
        bytes *= (map->box[axis] + map->steps[axis] - 1) / map->steps[axis];
    return bytes;
}

static Box box_of_copy(Machine *machine, const Op *op, uint32_t lane, const TensorMap *map) {
    Box box = {.map = map, .shared = request_address(machine, op, lane, BOX, op->offset, PTX_SHARED)};
    if (box.shared % BOX_ALIGNMENT != 0)
        fail(machine, "misaligned", op->line,
             "Declare the tile with alignas(128), and keep each stage a multiple of that.",
             "%s gives a tensor's copy %s, which is not a multiple of 128.", name_lane(machine, lane),
             name_address(machine, box.shared));
    if (box_bytes(map) > LARGEST_SHARED_VARIABLE)
        fail(machine, "out_of_bounds", op->line, "Use a smaller box.",
             "%s copies a box that is larger than any block's shared memory.", name_lane(machine, lane));
    for (size_t axis = 0; axis < map->rank; axis++) {
        taint_check(machine, op, op->inputs[COORDINATES + axis], "decides an address");
        box.corner[axis] = (int32_t)input_value(machine, op, COORDINATES + axis, lane);
        if (box.corner[axis] < 0 && op->space != PTX_SHARED)
            fail(machine, "out_of_bounds", op->line, "Only a load may start before its tensor.",
                 "%s stores a box at a negative coordinate.", name_lane(machine, lane));
    }
    if (box.corner[0] * map_type_bits(map->type) % (8 * COPY_PIECE) != 0)
        fail(machine, "misaligned", op->line,
             "Start each box at a multiple of 16 bytes in the innermost dimension.",
             "%s copies a box whose rows start at element %d.", name_lane(machine, lane), (int)box.corner[0]);
    return box;
}

/* Gives the bytes that an mbarrier counts. */
static uint32_t move_box(Machine *machine, Copy *copy, Box box) {
    const TensorDetail *detail = copy->op->detail;
    const TensorMap *map = box.map;
    copy->update = detail->reduces ? &detail->updates[map->type] : NULL;
    copy->filling = map->fills_nan ? NAN_FILLING : 0;
    copy->rounds_to_tf32 = map->type == MAP_TF32 || map->type == MAP_TF32_FTZ;
    if (copy->update && copy->update->type.bits == 0)
        fail_unsupported(machine, GAP_INSTRUCTION, copy->op->line,
                         "The CPU engine lacks `%s` for this map's type.", copy->op->instruction->mnemonic);
    do
        move_row(copy, &box);
    while (next_row(&box));
    copy_end(copy);
    return (uint32_t)box.bytes;
}

static void load_box(Machine *machine, const Op *op, uint32_t lane, Box box) {
    const TensorDetail *detail = op->detail;
    size_t barrier = COORDINATES + detail->rank;
    Destination destinations[MOST_CLUSTER_BLOCKS];
    Destination first = {box.shared,
                         request_address(machine, op, lane, barrier, detail->barrier_offset, PTX_SHARED)};
    size_t count =
        copy_destinations(machine, op, lane, first, detail->multicasts ? barrier + 1 : 0, destinations);
    for (size_t i = 0; i < count; i++) {
        Copy copy;
        copy_begin(machine, &copy, op, lane);
        box.shared = destinations[i].target;
        uint32_t bytes = move_box(machine, &copy, box);
        mbarrier_complete_copy(machine, op, lane, destinations[i].barrier, copy.writes, bytes);
    }
}

static void run_tensor_copy(Machine *machine, const Op *op) {
    FOR_EACH_LANE (lane, machine->lanes) {
        TensorMap map = map_of_copy(machine, op, lane);
        Box box = box_of_copy(machine, op, lane, &map);
        if (op->space == PTX_SHARED) {
            load_box(machine, op, lane, box);
        } else {
            Copy copy;
            copy_begin(machine, &copy, op, lane);
            move_box(machine, &copy, box);
        }
    }
}

static bool decode_reductions(Decoder *decoder, Op *op, TensorDetail *detail) {
    static const char *const types[MAP_TYPE_COUNT] = {
        [MAP_U32] = "u32", [MAP_S32] = "s32", [MAP_U64] = "u64",   [MAP_S64] = "s64",    [MAP_F16] = "f16",
        [MAP_F32] = "f32", [MAP_F64] = "f64", [MAP_BF16] = "bf16", [MAP_F32_FTZ] = "f32"};
    int kind = find_update_kind(decoder);
    for (MapType type = 0; kind >= 0 && type < MAP_TYPE_COUNT; type++)
        if (types[type] && !decode_update(decoder, kind, types[type], &detail->updates[type]))
            detail->updates[type] = (Update){0};
    bulk_decode_reduction(op, kind);
    return kind >= 0;
}

/* [map, {coordinates}] */
static bool add_tensor(Decoder *decoder, Op *op, const PtxOperand *tensor, TensorDetail *detail) {
    if (tensor->kind != PTX_ADDRESS || tensor->item_count < 2)
        return false;
    PtxOperand map = *tensor;
    map.item_count = 1;
    detail->rank = tensor->item_count - 1;
    PtxOperand coordinates = {.kind = PTX_VECTOR, .items = tensor->items + 1, .item_count = detail->rank};
    return add_address(decoder, op, &map, PTX_GENERIC, &detail->map_offset) &&
           add_input(decoder, op, &coordinates, TYPE_U32);
}

/* [box], [tensor], [barrier] [, multicast mask] for a load, and [tensor], [box] for a store. */
bool decode_tensor_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxOperand *operands = instruction->operands;
    TensorDetail *detail = ARENA_NEW(decoder->arena, TensorDetail);
    op->detail = detail;
    op->run = run_tensor_copy;
    op->space = instruction_space(instruction);
    detail->multicasts = has_modifier(decoder, "multicast::cluster");
    detail->reduces = has_modifier(decoder, "reduce");
    bool is_load = op->space == PTX_SHARED;
    if (instruction->operand_count < 2U + is_load + detail->multicasts ||
        (detail->reduces && !decode_reductions(decoder, op, detail)) ||
        !add_address(decoder, op, &operands[!is_load], PTX_SHARED, &op->offset) ||
        !add_tensor(decoder, op, &operands[is_load], detail))
        return false;
    return !is_load || (add_address(decoder, op, &operands[2], PTX_SHARED, &detail->barrier_offset) &&
                        (!detail->multicasts || add_input(decoder, op, &operands[3], TYPE_U32)));
}

/* Maps that kernels make. */

typedef enum {
    FIELD_ADDRESS,
    FIELD_RANK,
    FIELD_TYPE,
    FIELD_INTERLEAVE,
    FIELD_SWIZZLE,
    FIELD_ATOMS,
    FIELD_FILL,
    FIELD_BOX, /* These have one for each dimension. */
    FIELD_SIZE,
    FIELD_STRIDE,
    FIELD_STEP,
} Field;

/* PTX numbers three of the types otherwise than the driver. */
static uint8_t type_of_number(uint64_t number) {
    static const MapType from_eight[] = {MAP_F32_FTZ, MAP_F64, MAP_BF16};
    return number - 8 < COUNT_OF(from_eight) ? from_eight[number - 8] : map_small_field(number);
}

static void replace_field(TensorMap *map, Field field, size_t axis, uint64_t value) {
    uint8_t *const small_fields[] = {[FIELD_INTERLEAVE] = &map->interleave,
                                     [FIELD_SWIZZLE] = &map->swizzle,
                                     [FIELD_ATOMS] = &map->has_wide_atoms,
                                     [FIELD_FILL] = &map->fills_nan,
                                     [FIELD_STEP] = &map->steps[axis]};
    if (field == FIELD_ADDRESS)
        map->address = value;
    else if (field == FIELD_RANK)
        map->rank = map_small_field(value + 1);
    else if (field == FIELD_TYPE)
        map->type = type_of_number(value);
    else if (field == FIELD_BOX)
        map->box[axis] = (uint32_t)value;
    else if (field == FIELD_SIZE)
        map->sizes[axis] = value;
    else if (field != FIELD_STRIDE)
        *small_fields[field] = map_small_field(value);
    else if (axis < COUNT_OF(map->strides))
        map->strides[axis] = value;
}

/* Its inputs are the map, the value and the dimension. */
static void run_replace(Machine *machine, const Op *op) {
    taint_check(machine, op, op->inputs[1], "is put in a tensor map");
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t address = request_address(machine, op, lane, 0, op->offset, op->space);
        union {
            TensorMap map;
            uint8_t bytes[TENSOR_MAP_BYTES];
        } held;
        read_map(machine, op, lane, address, held.bytes);
        replace_field(&held.map, op->variant, input_value(machine, op, 2, lane) % MOST_TENSOR_RANK,
                      input_value(machine, op, 1, lane));
        write_map(machine, op, lane, address, held.bytes);
    }
}

/* The warp copies a map from shared to global memory as one, and releases it. */
static void run_publish_map(Machine *machine, const Op *op) {
    uint32_t lane = lowest_lane(machine->lanes);
    uint8_t bytes[TENSOR_MAP_BYTES];
    order_sync_lanes(machine, ALL_LANES);
    read_map(machine, op, lane,
             request_address(machine, op, lane, 1, *(const int64_t *)op->detail, PTX_SHARED), bytes);
    write_map(machine, op, lane, request_address(machine, op, lane, 0, op->offset, PTX_GLOBAL), bytes);
    order_sync_lanes(machine, ALL_LANES);
    map_note_release(machine);
    order_fence(machine, op);
}

/* [target], [source], 128 */
static bool decode_publish_map(Decoder *decoder, Op *op) {
    const PtxOperand *operands = decoder->instruction->operands;
    int64_t *source_offset = ARENA_NEW(decoder->arena, int64_t);
    op->detail = source_offset;
    op->run = run_publish_map;
    op->needs_whole_warp = true;
    decode_ordering(decoder, op, SCOPE_DEVICE);
    return add_address(decoder, op, &operands[0], PTX_GLOBAL, &op->offset) &&
           add_address(decoder, op, &operands[1], PTX_SHARED, source_offset);
}

/* [map], [dimension,] value */
bool decode_tensor_map(Decoder *decoder, Op *op) {
    static const char *const fields[] = {
        "global_address", "rank",    "elemtype",   "interleave_layout", "swizzle_mode",  "swizzle_atomicity",
        "fill_mode",      "box_dim", "global_dim", "global_stride",     "element_stride"};
    const PtxInstruction *instruction = decoder->instruction;
    if (decoder->program->is_host)
        return false;
    if (has_modifier(decoder, "cp_fenceproxy"))
        return decode_publish_map(decoder, op);
    int field = find_modifier(decoder, fields, COUNT_OF(fields));
    bool has_axis = field >= FIELD_BOX;
    op->run = run_replace;
    op->variant = (uint8_t)field;
    op->space = instruction_space(instruction);
    return field >= 0 && instruction->operand_count == 2U + has_axis &&
           add_address(decoder, op, &instruction->operands[0], op->space, &op->offset) &&
           add_input(decoder, op, &instruction->operands[1 + has_axis], op->type) &&
           (has_axis ? add_input(decoder, op, &instruction->operands[1], TYPE_U32)
                     : add_constant(decoder, op, 0, 32));
}
