/* barrier.cluster, mapa and getctarank. */
#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/request.h"
#include "validator/simt/run/cluster.h"
#include "validator/simt/watch/taint.h"

/* It has its segment to itself, so that waiting lanes can come back to it. */
static void run_cluster_wait(Machine *machine, const Op *op) {
    if (cluster_wait(machine, op))
        return;
    machine->lap_line = op->line;
    machine->turn_is_over = true;
    warp_park(machine, PATH_DEFERRED);
}

bool decode_cluster_barrier(Decoder *decoder, Op *op) {
    bool waits = has_modifier(decoder, "wait");
    op->run = waits ? run_cluster_wait : cluster_arrive;
    op->starts_segment = op->ends_segment = op->acquires = waits;
    op->releases = !waits && !has_modifier(decoder, "relaxed");
    return !decoder->program->is_host;
}

static uint64_t shared_input(Machine *machine, const Op *op, uint32_t lane) {
    return SHARED_WINDOW + (uint32_t)input_value(machine, op, 0, lane);
}

static void run_map_address(Machine *machine, const Op *op) {
    taint_check(machine, op, op->inputs[0], "decides an address");
    taint_check(machine, op, op->inputs[1], "decides an address");
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t address = cluster_map_address(machine, op, shared_input(machine, op, lane),
                                               (uint32_t)input_value(machine, op, 1, lane));
        row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane,
                op->space == PTX_SHARED ? (uint32_t)address : address);
    }
    taint_clear_outputs(machine, op);
}

static void run_owner_rank(Machine *machine, const Op *op) {
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t address = shared_input(machine, op, lane);
        const Block *owner = cluster_owner(machine, &address);
        row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane, owner ? owner->rank : 0);
    }
    taint_clear_outputs(machine, op);
}

/* result, address [, rank] */
bool decode_cluster_address(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    bool maps = instruction->operand_count > 2;
    op->run = maps ? run_map_address : run_owner_rank;
    op->space = instruction_space(instruction);
    op->is_private = true;
    return !decoder->program->is_host && add_output(decoder, op, &instruction->operands[0]) &&
           add_input(decoder, op, &instruction->operands[1], op->type) &&
           (!maps || add_input(decoder, op, &instruction->operands[2], TYPE_U32));
}
