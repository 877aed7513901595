/* atom and red. Lanes take their turns in order, each as a read and a write of its own. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/transfer.h"
#include "validator/simt/instructions/updates.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/flags.h"
#include "validator/simt/watch/taint.h"

/* Works out what the lane will store, and gives what it read through `old`. */
static void update_lane(Machine *machine, Request *request, uint32_t lane, uint8_t *old) {
    const Op *op = request->op;
    uint32_t size = op->type.bits / 8;
    copy_value(old, request->bytes[lane], request->size);
    for (uint32_t i = 0; i < op->elements; i++) {
        uint64_t value = 0, operand = input_value(machine, op, 1 + i, lane);
        copy_value(&value, old + i * size, size);
        uint64_t replacement = op->variant == UPDATE_COMPARE_AND_SWAP ? input_value(machine, op, 2, lane) : 0;
        value =
            update_value(machine, op->detail, value, operand, replacement, has_lane(request->global, lane));
        copy_value(request->data[lane] + i * size, &value, size);
    }
}

/* The new value inherits from the old one and from the operands. Gives the old one's mark. */
static Mark follow_taint(Machine *machine, Request *request, uint32_t lane) {
    const Op *op = request->op;
    Mark old = request_old_mark(machine, request, lane, 0);
    Mark mark = op->variant == UPDATE_EXCHANGE ? MARK_CLEAN : old;
    for (size_t i = 1; machine->warp->is_tainted && i < op->input_count; i++) {
        Taint taint = taint_of(machine, op->inputs[i]);
        mark = has_lane(taint.lanes, lane) && mark != MARK_UNKNOWN ? taint.mark : mark;
    }
    if (mark != MARK_CLEAN)
        request_taint(request, lane, 0, request->size, mark);
    return old;
}

/* A failed compare-and-swap, or an addition of 0 to see a flag, is only a read. Gives the mark of any race.
 */
static Mark look(Machine *machine, Request *request, uint32_t lane) {
    request->is_store = false;
    request->kind = request->op->waits ? ACCESS_WAIT : ACCESS_POLL;
    request_read(machine, request);
    request->is_store = true;
    request->kind = request->op->access;
    return request_mark(request, lane, 0, request->size);
}

/* Sums of floats are data, and too many to keep as flags. */
static void hand_over(Machine *machine, const Request *request, uint32_t lane, const uint8_t *old,
                      bool changes) {
    const Op *op = request->op;
    if (op->result_is_read || op->acquires)
        flags_observe(machine, request, lane_bit(lane));
    bool takes_lock =
        changes && op->waits && op->variant >= UPDATE_EXCHANGE && !flags_is_unlock(machine, request, lane);
    if (op->releases || op->type.kind != 'f')
        flags_publish(machine, request, lane_bit(lane));
    if (takes_lock && request->size <= sizeof(uint64_t)) {
        uint64_t free_value = 0;
        memcpy(&free_value, old, request->size);
        flags_take_lock(machine, request, lane, free_value);
    }
}

/* Gives the old value through `old`, and returns its mark. */
static Mark take_turn(Machine *machine, Request *request, uint32_t lane, uint8_t *old) {
    const Op *op = request->op;
    update_lane(machine, request, lane, old);
    request->lanes = lane_bit(lane);
    request->tainted = 0;
    Mark mark = machine->watches ? follow_taint(machine, request, lane) : MARK_CLEAN;
    bool changes = !op->result_is_read || memcmp(old, request->data[lane], request->size) != 0;
    if (changes || mark != MARK_CLEAN || request->tainted != 0)
        request_write(machine, request);
    else
        mark = look(machine, request, lane);
    if (op->result_is_read || op->releases || op->acquires || machine->warp->order.has_knowledge)
        hand_over(machine, request, lane, old, changes);
    return mark;
}

/* An unwatched run has no races to find and no marks to carry, and it makes millions of these. */
static void update_words(Machine *machine, const Request *request, uint8_t (*old_values)[WIDEST_ACCESS]) {
    const Op *op = request->op;
    bool changes = false;
    FOR_EACH_LANE (lane, request->lanes) {
        uint32_t old;
        memcpy(&old, request->bytes[lane], sizeof old);
        uint64_t replacement = op->variant == UPDATE_COMPARE_AND_SWAP ? input_value(machine, op, 2, lane) : 0;
        uint32_t value = (uint32_t)update_value(machine, op->detail, old, input_value(machine, op, 1, lane),
                                                replacement, has_lane(request->global, lane));
        memcpy(request->bytes[lane], &value, sizeof value);
        memcpy(old_values[lane], &old, sizeof old);
        if (request->has_marks)
            memset(request->marks[lane], MARK_CLEAN, sizeof value);
        changes |= value != old;
    }
    machine->changes += changes;
}

static void run_atomic(Machine *machine, const Op *op) {
    Request request;
    request_open(&request, op, machine->lanes, op->elements * op->type.bits / 8, true);
    request_aim(machine, &request, 0, op->offset, op->space);
    request_locate(machine, &request);
    count_request(machine, &request, true);
    uint64_t changes_before = machine->changes;
    uint8_t old_values[WARP_LANES][WIDEST_ACCESS];
    Mark old_marks[WARP_LANES] = {MARK_CLEAN};
    if (!machine->watches && op->elements == 1 && request.size == sizeof(uint32_t))
        update_words(machine, &request, old_values);
    else
        FOR_EACH_LANE (lane, machine->lanes)
            old_marks[lane] = take_turn(machine, &request, lane, old_values[lane]);
    if (!op->result_is_read)
        return;
    machine->block->tickets += lane_count(request.global) == 1 && machine->changes != changes_before;
    request_open(&request, op, machine->lanes, request.size, false);
    FOR_EACH_LANE (lane, machine->lanes) {
        request.bytes[lane] = old_values[lane];
        if (old_marks[lane] != MARK_CLEAN)
            request_taint(&request, lane, 0, request.size, old_marks[lane]);
    }
    load_outputs(machine, op, &request);
    note_polls(machine, op, &request);
}

static bool decode_operands(Decoder *decoder, Op *op, const PtxOperand *operands, size_t count) {
    Update *update = ARENA_NEW(decoder->arena, Update);
    if (!decode_named_update(decoder, update) || !decode_access(decoder, op, &operands[0]) ||
        !add_input(decoder, op, &operands[1], op->type) || op->input_count != 1 + op->elements)
        return false;
    UpdateKind kind = update->kind;
    op->run = run_atomic;
    op->detail = update;
    op->variant = (uint8_t)kind;
    op->access = kind == UPDATE_ADD ? ACCESS_SUM : ACCESS_UPDATE;
    op->is_strong = true;
    op->stores_inputs = kind != UPDATE_MIN && kind != UPDATE_MAX && kind != UPDATE_COMPARE_AND_SWAP;
    return kind != UPDATE_COMPARE_AND_SWAP || (count > 2 && add_input(decoder, op, &operands[2], op->type));
}

bool decode_atomic(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    return decode_operands(decoder, op, instruction->operands + 1, instruction->operand_count - 1) &&
           add_output(decoder, op, &instruction->operands[0]) && op->output_count <= op->elements;
}

bool decode_reduction(Decoder *decoder, Op *op) {
    return decode_operands(decoder, op, decoder->instruction->operands, decoder->instruction->operand_count);
}
