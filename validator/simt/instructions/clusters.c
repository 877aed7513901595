/* barrier.cluster, mapa, getctarank and clusterlaunchcontrol. */
#include "validator/simt/instructions/copies.h"
#include "validator/simt/instructions/instructions.h"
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

/* The answer to a try_cancel, which is opaque to programs: the words of a block's place, and then whether a
 * cluster was cancelled. */
enum {
    ANSWER_WORDS = 4,
    IS_CANCELLED = 3
};

/* Its inputs are the answer's place and the mbarrier. Its variant says that every block of the cluster gets
 * it.
 */
static void run_try_cancel(Machine *machine, const Op *op) {
    FOR_EACH_LANE (lane, machine->lanes) {
        uint32_t answer[ANSWER_WORDS] = {0};
        answer[IS_CANCELLED] = grid_cancel_cluster(machine, answer);
        uint64_t place = request_address(machine, op, lane, 0, op->offset, PTX_SHARED);
        uint64_t barrier = request_address(machine, op, lane, 1, *(const int64_t *)op->detail, PTX_SHARED);
        FOR_EACH_LANE (rank,
                       op->variant ? lane_bit(machine->cluster_blocks) - 1 : lane_bit(machine->block->rank)) {
            Request request;
            request_open(&request, op, lane_bit(lane), sizeof answer, true);
            request.addresses[lane] = cluster_map_address(machine, op, place, rank);
            memcpy(request.data[lane], answer, sizeof answer);
            copy_from_registers(machine, &request, cluster_map_address(machine, op, barrier, rank));
        }
    }
}

/* Its variant is the first word that is wanted. */
static void run_query_cancel(Machine *machine, const Op *op) {
    Row halves[] = {*input_row(machine, op, 0), *input_row(machine, op, 1)};
    Taint taint = taint_merge(taint_of(machine, op->inputs[0]), taint_of(machine, op->inputs[1]));
    for (size_t i = 0, word = op->variant; i < op->output_count; i++, word++) {
        FOR_EACH_LANE (lane, machine->lanes)
            row_set(slot_row(machine, op->outputs[i]), op->outputs[i].bits, lane,
                    (uint32_t)(halves[word / 2].u64[lane] >> (word % 2 * 32)));
        taint_set(machine, op->outputs[i], taint);
    }
}

/* [answer], [barrier] for a try, and result, answer for a query. */
bool decode_launch_control(Decoder *decoder, Op *op) {
    static const char *const words[] = {"get_first_ctaid::x", "get_first_ctaid::y", "get_first_ctaid::z",
                                        "is_canceled"};
    const PtxOperand *operands = decoder->instruction->operands;
    if (decoder->program->is_host)
        return false;
    if (has_modifier(decoder, "try_cancel")) {
        int64_t *barrier_offset = ARENA_NEW(decoder->arena, int64_t);
        op->detail = barrier_offset;
        op->run = run_try_cancel;
        op->variant = has_modifier(decoder, "multicast::cluster::all");
        return add_address(decoder, op, &operands[0], PTX_SHARED, &op->offset) &&
               add_address(decoder, op, &operands[1], PTX_SHARED, barrier_offset);
    }
    int word = find_modifier(decoder, words, COUNT_OF(words));
    op->run = run_query_cancel;
    op->variant = word < 0 ? 0 : (uint8_t)word;
    op->is_private = true;
    return add_output(decoder, op, &operands[0]) && add_input(decoder, op, &operands[1], TYPE_U64) &&
           op->input_count == 2 && op->variant + op->output_count <= ANSWER_WORDS;
}
