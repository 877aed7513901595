/* Loads and stores in every space, and conversions of addresses between spaces. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/transfer.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/flags.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

INLINED void fetch(Row *row, int bits, const uint8_t *bytes, uint32_t lane, uint32_t size, bool is_signed) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    row_set(row, bits, lane, widen(value, 8 * (int)size, is_signed));
}

INLINED void gather(Row *row, int bits, const Request *request, uint32_t offset, uint32_t size,
                    bool is_signed) {
    if (request->lanes == ALL_LANES) {
#pragma GCC unroll 8
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            fetch(row, bits, request->bytes[lane] + offset, lane, size, is_signed);
    } else {
        FOR_EACH_LANE (lane, request->lanes)
            fetch(row, bits, request->bytes[lane] + offset, lane, size, is_signed);
    }
}

void load_outputs(Machine *machine, const Op *op, const Request *request) {
    uint32_t size = op->type.bits / 8;
    for (uint32_t i = 0; i < op->output_count; i++) {
        Slot slot = op->outputs[i];
        Row *row = slot_row(machine, slot);
        if (size == 4 && slot.bits == 32)
            gather(row, 32, request, i * 4, 4, false);
        else if (size == 8 && slot.bits == 64)
            gather(row, 64, request, i * 8, 8, false);
        else if (size == 2 && slot.bits == 32)
            gather(row, 32, request, i * 2, 2, op->type.kind == 's');
        else
            gather(row, slot.bits, request, i * size, size, op->type.kind == 's');
        Taint taint = {0};
        FOR_EACH_LANE (lane, request->tainted) {
            Mark mark = request_mark(request, lane, i * size, size);
            taint = taint_merge(taint, (Taint){mark == MARK_CLEAN ? 0 : lane_bit(lane), mark});
        }
        if (taint.lanes != 0 || machine->warp->is_tainted)
            taint_set(machine, slot, taint);
    }
}

void note_polls(Machine *machine, const Op *op, const Request *request) {
    FOR_EACH_LANE (lane, request->lanes)
        note_poll(machine, request->addresses[lane],
                  row_get(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane));
}

void run_load(Machine *machine, const Op *op) {
    Request request;
    request_open(&request, op, machine->lanes, op->elements * op->type.bits / 8, false);
    request_aim(machine, &request, 0, op->offset, op->space);
    request_locate(machine, &request);
    request_read(machine, &request);
    count_request(machine, &request, false);
    load_outputs(machine, op, &request);
    if (!op->is_strong && !op->waits)
        return;
    flags_observe(machine, &request, request.lanes);
    note_polls(machine, op, &request);
}

/* Every warp starts with several of these. */
static void run_parameter_load(Machine *machine, const Op *op) {
    Text parameters = machine->launch->parameters;
    uint64_t offset = slot_row(machine, op->inputs[0])->u64[0] + (uint64_t)op->offset - PARAMETER_WINDOW,
             value = 0;
    size_t size = op->type.bits / 8;
    if (offset > parameters.size || size > parameters.size - offset) {
        run_load(machine, op);
        return;
    }
    memcpy(&value, parameters.data + offset, size);
    Row *row = output_row(machine, op, 0);
    row_fill(row, op->outputs[0].bits, widen(value, op->type.bits, op->type.kind == 's'));
    output_finish(machine, op, 0, row);
    taint_clear_outputs(machine, op);
}

INLINED void scatter(Request *request, const Row *row, int bits, uint32_t offset, uint32_t size) {
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
        uint64_t value = row_get(row, bits, lane);
        memcpy(request->data[lane] + offset, &value, size);
    }
}

/* Those whose store may raise a flag: any volatile one, and a plain one that is the first after a fence. */
static Lanes signalling_lanes(Machine *machine, Request *request) {
    WarpOrder *order = &machine->warp->order;
    Lanes lanes = request->global | request->shared, after_fence = order->just_fenced & lanes;
    order->just_fenced &= ~lanes;
    if (request->op->is_strong)
        return lanes;
    FOR_EACH_LANE (lane, after_fence) {
        if (!flags_is_unlock(machine, request, lane))
            continue;
        request->kind = ACCESS_VOLATILE_STORE;
        warn_undefined(machine, request->op->line, "Give the lock back with atomicExch.",
                       "%s gives a lock back with a store that is neither volatile nor atomic.",
                       name_lane(machine, lane));
    }
    return request->size <= sizeof(uint64_t) ? after_fence : 0;
}

void run_store(Machine *machine, const Op *op) {
    uint32_t size = op->type.bits / 8;
    Request request;
    request_open(&request, op, machine->lanes, op->elements * size, true);
    request_aim(machine, &request, 0, op->offset, op->space);
    request_locate(machine, &request);
    for (uint32_t i = 0; i < op->elements; i++) {
        Slot slot = op->inputs[1 + i];
        const Row *row = input_row(machine, op, 1 + i);
        if (size == 4 && slot.bits == 32)
            scatter(&request, row, 32, i * 4, 4);
        else if (size == 8 && slot.bits == 64)
            scatter(&request, row, 64, i * 8, 8);
        else if (size == 2 && slot.bits == 32)
            scatter(&request, row, 32, i * 2, 2);
        else
            scatter(&request, row, slot.bits, i * size, size);
        Taint taint = taint_of(machine, slot);
        FOR_EACH_LANE (lane, taint.lanes & request.lanes)
            request_taint(&request, lane, i * size, size, taint.mark);
    }
    Lanes signalling = signalling_lanes(machine, &request);
    request_write(machine, &request);
    count_request(machine, &request, false);
    if (signalling != 0)
        flags_publish(machine, &request, signalling);
}

void decode_ordering(const Decoder *decoder, Op *op, Scope usual) {
    op->releases = has_modifier(decoder, "release") || has_modifier(decoder, "acq_rel");
    op->acquires = has_modifier(decoder, "acquire") || has_modifier(decoder, "acq_rel");
    op->scope = usual;
    if (has_modifier(decoder, "cta"))
        op->scope = SCOPE_BLOCK;
    else if (has_modifier(decoder, "cluster"))
        op->scope = SCOPE_CLUSTER;
}

bool decode_access(Decoder *decoder, Op *op, const PtxOperand *address) {
    static const char *const strong_orders[] = {"volatile", "cv", "relaxed", "acquire", "release", "mmio"};
    op->space = instruction_space(decoder->instruction);
    op->elements = (uint8_t)instruction_elements(decoder->instruction);
    if (has_modifier(decoder, "b128")) {
        op->type = TYPE_U64;
        op->elements = 2;
    }
    op->touches_memory = true;
    op->is_strong = find_modifier(decoder, strong_orders, COUNT_OF(strong_orders)) >= 0;
    decode_ordering(decoder, op, SCOPE_DEVICE);
    return op->type.bits >= 8 && op->elements * op->type.bits / 8 <= WIDEST_ACCESS &&
           add_address(decoder, op, address, op->space, &op->offset);
}

static OpFunction *choose_load(const Decoder *decoder, const Op *op) {
    if (decoder->program->is_host)
        return run_host_load;
    if (op->space == PTX_PARAM && decoder->inputs[0].bank == BANK_CONSTANT && op->elements == 1)
        return run_parameter_load;
    bool is_simple = !op->is_strong && decoder->inputs[0].bank < STORED_BANKS;
    for (size_t i = 0; i < op->output_count; i++)
        is_simple &= decoder->outputs[i].bits == op->type.bits ||
                     (decoder->outputs[i].bits == 32 && op->type.bits == 16 && op->type.kind != 's');
    if (!is_simple || op->space != PTX_SHARED)
        return run_load;
    return op->elements == 1 && op->type.bits == 32 ? run_shared_word_load : run_shared_load;
}

bool decode_load(Decoder *decoder, Op *op) {
    const PtxOperand *operands = decoder->instruction->operands;
    if (!decode_access(decoder, op, &operands[1]) || !add_output(decoder, op, &operands[0]))
        return false;
    op->run = choose_load(decoder, op);
    op->is_private = true;
    if (has_modifier(decoder, "nc") || strcmp(decoder->instruction->opcode, "ldu") == 0)
        op->cache = CACHE_READ_ONLY;
    else if (has_modifier(decoder, "cg"))
        op->cache = CACHE_BYPASSED;
    return op->output_count == op->elements;
}

bool decode_store(Decoder *decoder, Op *op) {
    const PtxOperand *operands = decoder->instruction->operands;
    if (has_modifier(decoder, "async"))
        return decode_async_store(decoder, op);
    if (!decode_access(decoder, op, &operands[0]) || !add_input(decoder, op, &operands[1], op->type))
        return false;
    op->run = decoder->program->is_host ? run_host_store : run_store;
    op->is_private = op->space == PTX_LOCAL;
    op->stores_inputs = op->space != PTX_PARAM;
    op->access = op->is_strong ? ACCESS_VOLATILE_STORE : ACCESS_STORE;
    return op->input_count == 1 + op->elements;
}

INLINED uint64_t in_window(uint64_t address, uint64_t window) {
    return address <= UINT32_MAX ? address + window : address;
}

/* Only a shared or a short address differs from its generic one. The op's offset is the window that such an
 * address enters, if any. */
LANE_LOOPS static void run_convert_address(Machine *machine, const Op *op) {
    const Row *from = input_row(machine, op, 0);
    Row *to = output_row(machine, op, 0);
    uint64_t kept = op->space == PTX_SHARED ? UINT32_MAX : UINT64_MAX, window = (uint64_t)op->offset;
    if (machine->host || op->inputs[0].bits != 64 || op->outputs[0].bits != 64 || to == from) {
        FOR_EACH_LANE (lane, machine->lanes)
            row_set(to, op->outputs[0].bits, lane,
                    in_window(row_get(from, op->inputs[0].bits, lane) & kept, window));
    } else {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            to->u64[lane] = in_window(from->u64[lane] & kept, window);
    }
    output_finish(machine, op, 0, to);
    if (machine->warp->is_tainted)
        taint_set(machine, op->outputs[0], taint_of(machine, op->inputs[0]));
}

static bool decode_unary(Decoder *decoder, Op *op, OpFunction *run) {
    const PtxOperand *operands = decoder->instruction->operands;
    op->run = run;
    op->space = instruction_space(decoder->instruction);
    op->is_private = true;
    return add_output(decoder, op, &operands[0]) && add_input(decoder, op, &operands[1], TYPE_U64) &&
           op->output_count == 1 && op->input_count == 1;
}

bool decode_convert_address(Decoder *decoder, Op *op) {
    PtxSpace space = instruction_space(decoder->instruction);
    if (!has_modifier(decoder, "to") && (space == PTX_SHARED || !decoder->program->is_host))
        op->offset = (int64_t)short_window(space);
    return decode_unary(decoder, op, run_convert_address);
}

static PtxSpace space_of(const Machine *machine, uint64_t address) {
    uint64_t window = window_of(address);
    const Region *region = region_near(machine->memory, address);
    if (region && region->owner)
        return ((const PtxVariable *)region->owner)->space;
    if (window == SHARED_WINDOW)
        return PTX_SHARED;
    if (window == LOCAL_WINDOW)
        return PTX_LOCAL;
    return window == PARAMETER_WINDOW ? PTX_PARAM : PTX_GLOBAL;
}

/* The parameters' window lies within the global one. */
static void run_test_space(Machine *machine, const Op *op) {
    FOR_EACH_LANE (lane, machine->lanes) {
        PtxSpace space = space_of(machine, input_value(machine, op, 0, lane));
        bool is_inside = space == op->space || (space == PTX_PARAM && op->space == PTX_GLOBAL);
        row_set(slot_row(machine, op->outputs[0]), 1, lane, is_inside);
    }
    taint_set(machine, op->outputs[0], taint_of(machine, op->inputs[0]));
}

bool decode_test_space(Decoder *decoder, Op *op) {
    return decode_unary(decoder, op, run_test_space);
}
