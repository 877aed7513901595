/* Branches, traps, fences, and the hints that change no result. */
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/map_fences.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

static void jump(Machine *machine, size_t target, Lanes lanes) {
    warp_add_path(machine->warp,
                  (Path){machine->frame, machine->segment->targets[target], lanes, PATH_READY});
    machine->lanes &= ~lanes;
}

void run_branch(Machine *machine, const Op *op) {
    (void)op;
    jump(machine, 0, machine->lanes);
}

static bool set_labels(Op *op, const PtxOperand *labels, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (labels[i].kind != PTX_LABEL)
            return false;
    op->labels = labels;
    op->label_count = count;
    op->ends_segment = true;
    return count > 0;
}

bool decode_branch(Decoder *decoder, Op *op) {
    op->run = run_branch;
    return set_labels(op, decoder->instruction->operands, 1);
}

static void run_indexed_branch(Machine *machine, const Op *op) {
    taint_check(machine, op, op->inputs[0], "decides a branch");
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t index = input_value(machine, op, 0, lane);
        if (index >= op->label_count)
            fail(machine, "out_of_bounds", op->line, "Give the switch a default case.",
                 "%s switches on a value for which there is no case.", name_lane(machine, lane));
        jump(machine, index, lane_bit(lane));
    }
}

bool decode_indexed_branch(Decoder *decoder, Op *op) {
    const PtxOperand *operands = decoder->instruction->operands;
    op->run = run_indexed_branch;
    return add_input(decoder, op, &operands[0], TYPE_U32) &&
           set_labels(op, operands[1].items, operands[1].item_count);
}

static void run_trap(Machine *machine, const Op *op) {
    fail(machine, machine->host ? "refused_size" : "kernel_trap", op->line,
         "Handle every valid size, and make sure that each path through a function returns a value.",
         "%s reaches a trap, which ends the program.", name_lane(machine, lowest_lane(machine->lanes)));
}

bool decode_trap(Decoder *decoder, Op *op) {
    (void)decoder;
    op->run = run_trap;
    op->ends_segment = op->leaves_function = true;
    return true;
}

/* A sleep may be as short as nothing, but it says that the thread is waiting. */
static void run_sleep(Machine *machine, const Op *op) {
    const uint32_t longest_ns = 1000000;
    uint32_t asked_ns =
        input_row(machine, op, 0)->u32[__builtin_ctz(machine->lanes | 1U << (WARP_LANES - 1))];
    machine->block->counters.sleep_ns += asked_ns < longest_ns ? asked_ns : longest_ns;
    note_poll(machine, 0, 0);
}

bool decode_sleep(Decoder *decoder, Op *op) {
    op->run = run_sleep;
    return add_input(decoder, op, &decoder->instruction->operands[0], TYPE_U32);
}

static void run_proxy_fence(Machine *machine, const Op *op) {
    (void)op;
    order_proxy_fence(machine);
}

static void run_await_primary(Machine *machine, const Op *op) {
    (void)op;
    order_await_primary(machine);
}

static void run_nothing(Machine *machine, const Op *op) {
    taint_clear_outputs(machine, op);
}

static bool has_async_proxy(const PtxInstruction *instruction) {
    for (size_t i = 0; i < instruction->modifier_count; i++)
        if (text_starts_with(text_of(instruction->modifiers[i]), "async"))
            return true;
    return false;
}

bool decode_fence(Decoder *decoder, Op *op) {
    if (has_modifier(decoder, "tensormap::generic"))
        return decode_map_fence(decoder, op);
    decode_ordering(decoder, op, SCOPE_DEVICE);
    if (!op->releases && !op->acquires)
        op->releases = op->acquires = true;
    if (has_modifier(decoder, "proxy"))
        op->run = has_async_proxy(decoder->instruction) ? run_proxy_fence : run_nothing;
    else
        op->run = order_fence;
    return true;
}

/* Letting the dependent launch start promises it nothing about memory. */
bool decode_grid_dependency(Decoder *decoder, Op *op) {
    op->run = has_modifier(decoder, "wait") ? run_await_primary : run_nothing;
    return true;
}

/* A cache policy, the one result among these, is opaque: any bits will do. */
bool decode_nothing(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    op->run = run_nothing;
    op->is_private = true;
    bool has_result = instruction->operand_count > 0 && instruction->operands[0].kind == PTX_REGISTER;
    return !has_result || add_output(decoder, op, &instruction->operands[0]);
}
