/* Runs the ALU's instructions where the run loop's shortcut will not do: for some lanes only, with operands
 * that have no row of the right layout, or with taint to follow. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

void run_unsupported(Machine *machine, const Op *op) {
    const char *special = "";
    for (size_t i = 0; i < op->instruction->operand_count; i++)
        if (op->instruction->operands[i].kind == PTX_SPECIAL)
            special = op->instruction->operands[i].name;
    fail_unsupported(machine, machine->host ? GAP_FEATURE : GAP_INSTRUCTION, op->line, "%s lacks `%s`%s%s.",
                     machine->host ? "The interpreter of host code" : "The CPU engine",
                     op->instruction->mnemonic, *special ? " of " : "", special);
}

/* A register may be wider than the instruction's type. */
static void refit(Row *to, int to_bits, const Row *from, int from_bits, bool is_signed, Lanes lanes) {
    Row source = *from;
    FOR_EACH_LANE (lane, lanes)
        row_set(to, to_bits, lane, widen(row_get(&source, from_bits, lane), from_bits, is_signed));
}

static const Row *fitted_input(Machine *machine, const Op *op, size_t index) {
    const Row *row = input_row(machine, op, index);
    int bits = op->alu->inputs[index].bits;
    if (op->inputs[index].bits == bits)
        return row;
    Row *spare = &machine->workspace->spare_inputs[index];
    refit(spare, bits, row, op->inputs[index].bits, false, machine->lanes);
    return spare;
}

static bool needs_refit(const Op *op, size_t output) {
    Slot slot = op->outputs[output];
    return slot.bits != op->alu->outputs[output].bits &&
           !(slot.bank == BANK_SCRATCH && slot.index == SINK_ROW);
}

static void run_compute(Machine *machine, const Op *op) {
    const AluOp *alu = op->alu;
    const Row *inputs[ALU_MOST_INPUTS];
    Row *outputs[ALU_MOST_OUTPUTS];
    for (size_t i = 0; i < op->input_count; i++)
        inputs[i] = fitted_input(machine, op, i);
    for (size_t i = 0; i < op->output_count; i++) {
        bool needs_spare =
            needs_refit(op, i) || (alu->needs_own_outputs && op->outputs[i].bank == BANK_FRAME);
        outputs[i] = needs_spare ? &machine->workspace->spare_outputs[i] : output_row(machine, op, i);
    }
    Taint taint = machine->warp->is_tainted ? taint_flow(machine, op, inputs) : (Taint){0};
    alu->run(alu, outputs, inputs, machine->width);
    for (size_t i = 0; i < op->output_count; i++) {
        if (needs_refit(op, i))
            refit(slot_row(machine, op->outputs[i]), op->outputs[i].bits, outputs[i], alu->outputs[i].bits,
                  op->type.kind == 's', machine->lanes);
        else
            output_finish(machine, op, i, outputs[i]);
    }
    if (machine->warp->is_tainted)
        taint_apply(machine, op, taint);
    if (op->needs_whole_warp)
        order_meet_lanes(machine, ALL_LANES);
}

/* A matrix instruction mostly has nothing to fit or to follow. */
static void run_whole_warp(Machine *machine, const Op *op) {
    const Row *inputs[ALU_MOST_INPUTS];
    Row *outputs[ALU_MOST_OUTPUTS];
    bool is_plain = !machine->warp->is_tainted && machine->lanes == machine->frame->lanes;
    if (!is_plain) {
        run_compute(machine, op);
        return;
    }
    for (size_t i = 0; i < op->input_count; i++)
        inputs[i] = slot_row(machine, op->inputs[i]);
    for (size_t i = 0; i < op->output_count; i++)
        outputs[i] = slot_row(machine, op->outputs[i]);
    op->alu->run(op->alu, outputs, inputs, machine->width);
    order_meet_lanes(machine, ALL_LANES);
}

static bool slots_fit(const Slot *slots, const AluOperand *operands, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (slots[i].bank >= STORED_BANKS || slots[i].bits != operands[i].bits)
            return false;
    return true;
}

/* The result's type is the instruction's first. */
static Type result_type(const PtxInstruction *instruction) {
    PtxInstruction start = *instruction;
    for (start.modifier_count = 1; start.modifier_count <= instruction->modifier_count;
         start.modifier_count++) {
        Type type = instruction_type(&start);
        if (type.bits != 0)
            return type;
    }
    return (Type){0};
}

static bool add_alu_input(Decoder *decoder, Op *op, const AluOperand *input) {
    PtxOperandKind kind = input->operand ? input->operand->kind : PTX_REGISTER;
    if (kind == PTX_INTEGER || kind == PTX_FLOAT32 || kind == PTX_FLOAT64)
        return add_constant(decoder, op, input->constant, input->bits);
    return add_input(decoder, op, input->operand, (Type){(uint8_t)input->bits, 'b'});
}

static void run_pair_move(Machine *machine, const Op *op) {
    Row halves[] = {*input_row(machine, op, 0), *input_row(machine, op, 1)};
    Taint taints[] = {taint_of(machine, op->inputs[0]), taint_of(machine, op->inputs[1])};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        output_finish(machine, op, i, &halves[i]);
        taint_set(machine, op->outputs[i], taints[i]);
    }
}

/* mov.b128, between such a register and two of 64 bits. */
static bool decode_pair_move(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    op->run = run_pair_move;
    op->is_private = true;
    if (instruction->operand_count != 2 || !add_output(decoder, op, &instruction->operands[0]) ||
        !add_input(decoder, op, &instruction->operands[1], TYPE_U64) || op->output_count != 2 ||
        op->input_count != 2)
        return false;
    return (decoder->outputs[0].bits & decoder->outputs[1].bits & decoder->inputs[0].bits &
            decoder->inputs[1].bits) == 64;
}

bool decode_compute(Decoder *decoder, Op *op) {
    if (strcmp(decoder->instruction->mnemonic, "mov.b128") == 0)
        return decode_pair_move(decoder, op);
    AluOp *alu = ARENA_NEW(decoder->arena, AluOp);
    if (!alu_decode(decoder->arena, decoder->function, decoder->instruction, alu))
        return false;
    for (size_t i = 0; i < alu->input_count; i++)
        if (!add_alu_input(decoder, op, &alu->inputs[i]))
            return false;
    for (size_t i = 0; i < alu->output_count; i++)
        if (!add_output(decoder, op, alu->outputs[i].operand))
            return false;
    op->run = run_compute;
    op->alu = alu;
    op->type = result_type(decoder->instruction);
    op->variant = taint_inheritance(decoder->instruction, alu);
    op->needs_whole_warp = alu->flow == ALU_FLOW_WARP;
    op->is_private = true;
    if (op->input_count != alu->input_count || op->output_count != alu->output_count)
        return false;
    if (op->needs_whole_warp && slots_fit(decoder->inputs, alu->inputs, alu->input_count) &&
        slots_fit(decoder->outputs, alu->outputs, alu->output_count))
        op->run = run_whole_warp;
    return true;
}

Shortcut compute_shortcut(const Op *op) {
    const AluOp *alu = op->alu;
    if (alu == NULL || op->is_guarded || op->needs_whole_warp || op->output_count != 1 ||
        op->input_count > 3 || needs_refit(op, 0) || !slots_fit(op->inputs, alu->inputs, op->input_count))
        return SHORTCUT_NEVER;
    if (op->outputs[0].bank == BANK_SCRATCH)
        return SHORTCUT_ALWAYS;
    return alu->needs_own_outputs ? SHORTCUT_NEVER : SHORTCUT_WHOLE_WARP;
}
