/* Barrier objects in shared memory, and the bulk copies that report to them. A bulk copy is complete as soon
 * as it is issued, and counts as its thread's write: whoever reads it without waiting on the barrier races
 * with that. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/races.h"
#include "validator/simt/watch/report.h"
#include "validator/simt/watch/taint.h"

typedef enum {
    INIT,
    INVALIDATE,
    ARRIVE,
    ARRIVE_AND_DROP,
    EXPECT,
    COMPLETE,
    TEST,
    ARRIVE_AND_EXPECT
} Kind;

enum {
    BULK_PIECE = 16
};

/* The eight bytes of an mbarrier, which are opaque to programs. */
typedef struct {
    uint64_t phase : 1;
    uint64_t expected : 20;
    uint64_t pending : 20;
    int64_t bytes : 23;
} State;

typedef struct {
    int64_t source_offset, barrier_offset;
    PtxSpace source_space;
} BulkDetail;

static void locate_barriers(Machine *machine, Request *request, const Op *op, size_t input, int64_t offset,
                            PtxSpace space) {
    request_open(request, op, machine->lanes, sizeof(State), true);
    request_aim(machine, request, input, offset, space);
    request_locate(machine, request);
}

static State read_state(Machine *machine, const Request *request, uint32_t lane) {
    State state;
    if (request->marks[lane][0] == MARK_UNWRITTEN)
        fail(machine, "uninitialized_read", request->op->line,
             "Initialise it in one thread, and call __syncthreads() before any other uses it.",
             "%s uses the mbarrier at %s before it is initialised.", name_lane(machine, lane),
             name_address(machine, request->addresses[lane]));
    memcpy(&state, request->bytes[lane], sizeof state);
    return state;
}

static void write_state(Machine *machine, const Request *request, uint32_t lane, State state) {
    if (state.pending == 0 && state.bytes == 0) {
        state.phase ^= 1;
        state.pending = state.expected;
    }
    memcpy(request->bytes[lane], &state, sizeof state);
    memset(request->marks[lane], MARK_CLEAN, sizeof state);
    machine->changes++;
}

/* Gives the phase before the change, which serves as the state that an arrival returns. */
static uint64_t update(Machine *machine, const Request *request, uint32_t lane, Kind kind, uint32_t count) {
    State state =
        kind == INIT ? (State){.expected = count, .pending = count} : read_state(machine, request, lane);
    if (kind == ARRIVE_AND_DROP)
        state.expected -= count;
    if (kind == ARRIVE || kind == ARRIVE_AND_DROP || kind == ARRIVE_AND_EXPECT)
        state.pending -= kind == ARRIVE_AND_EXPECT ? 1 : count;
    if (kind == EXPECT || kind == ARRIVE_AND_EXPECT || kind == COMPLETE)
        state.bytes += kind == COMPLETE ? -(int64_t)count : (int64_t)count;
    write_state(machine, request, lane, state);
    return state.phase;
}

static void run_mbarrier(Machine *machine, const Op *op) {
    Request request;
    locate_barriers(machine, &request, op, 0, op->offset, op->space);
    bool tests = op->variant == TEST;
    FOR_EACH_LANE (lane, machine->lanes) {
        uint64_t operand = input_value(machine, op, 1, lane), result;
        if (tests) {
            result = read_state(machine, &request, lane).phase != (operand & 1);
            note_poll(machine, request.addresses[lane], result);
        } else {
            result = update(machine, &request, lane, op->variant, (uint32_t)operand);
        }
        if (tests && result)
            races_observe(machine, machine->warp);
        row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane, result);
    }
    if (!tests && op->variant != INIT)
        races_fence(machine, machine->warp);
    taint_clear_outputs(machine, op);
}

/* [result,] [barrier] [, count, state or parity] [, time limit] */
bool decode_mbarrier(Decoder *decoder, Op *op) {
    static const char *const kinds[] = {"init",      "inval",       "arrive",    "arrive_drop",
                                        "expect_tx", "complete_tx", "test_wait", "try_wait"};
    const PtxInstruction *instruction = decoder->instruction;
    int kind = find_modifier(decoder, kinds, COUNT_OF(kinds));
    bool expects = has_modifier(decoder, "expect_tx");
    if (kind < 0 || decoder->program->is_host || (kind == ARRIVE_AND_DROP && expects))
        return false;
    if (kind == INVALIDATE)
        return decode_nothing(decoder, op);
    op->run = run_mbarrier;
    op->variant = kind >= TEST ? TEST : (kind == ARRIVE && expects ? ARRIVE_AND_EXPECT : (uint8_t)kind);
    op->space = instruction_space(instruction);
    size_t address = instruction->operands[0].kind != PTX_ADDRESS;
    if (address >= instruction->operand_count ||
        (address == 1 && !add_output(decoder, op, &instruction->operands[0])) ||
        !add_address(decoder, op, &instruction->operands[address], op->space, &op->offset))
        return false;
    if (address + 1 == instruction->operand_count)
        return add_constant(decoder, op, 1, 32);
    return add_input(decoder, op, &instruction->operands[address + 1], TYPE_U64);
}

/* Without .noinc the arrival only makes up for the count that it first adds. */
static void run_copy_arrival(Machine *machine, const Op *op) {
    async_land_all(machine, op);
    Request request;
    locate_barriers(machine, &request, op, 0, op->offset, op->space);
    FOR_EACH_LANE (lane, machine->lanes)
        update(machine, &request, lane, ARRIVE, op->variant);
    races_fence(machine, machine->warp);
}

bool decode_copy_arrival(Decoder *decoder, Op *op) {
    op->run = run_copy_arrival;
    op->variant = has_modifier(decoder, "noinc");
    op->space = instruction_space(decoder->instruction);
    return decoder->instruction->operand_count == 1 &&
           add_address(decoder, op, decoder->instruction->operands, op->space, &op->offset);
}

/* The warp's lanes carry the pieces, so that the copy is checked and counted like coalesced accesses. */
static void copy_range(Machine *machine, const Op *op, uint64_t to, uint64_t from, uint64_t size) {
    Request source, target;
    races_sync_lanes(machine, ALL_LANES);
    for (uint64_t done = 0; done < size; done += WARP_LANES * BULK_PIECE) {
        uint64_t pieces = (size - done + BULK_PIECE - 1) / BULK_PIECE;
        Lanes lanes = pieces >= WARP_LANES ? ALL_LANES : lane_bit((uint32_t)pieces) - 1;
        machine_spend(machine, 1);
        request_open(&source, op, lanes, BULK_PIECE, false);
        request_open(&target, op, lanes, BULK_PIECE, true);
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            source.addresses[lane] = from + done + lane * BULK_PIECE;
            target.addresses[lane] = to + done + lane * BULK_PIECE;
        }
        request_locate(machine, &target);
        request_copy(machine, &source, &target, 0);
        request_write(machine, &target);
        count_request(machine, &source, false);
        count_request(machine, &target, false);
    }
    if (machine->counters)
        machine->counters->async_bytes += size;
    races_fence(machine, machine->warp);
}

static void run_bulk_copy(Machine *machine, const Op *op) {
    const BulkDetail *detail = op->detail;
    Request to, from, barriers;
    request_open(&to, op, machine->lanes, BULK_PIECE, true);
    request_open(&from, op, machine->lanes, BULK_PIECE, false);
    request_aim(machine, &to, 0, op->offset, op->space);
    request_aim(machine, &from, 1, detail->source_offset, detail->source_space);
    bool has_barrier = op->space == PTX_SHARED;
    if (has_barrier)
        locate_barriers(machine, &barriers, op, 3, detail->barrier_offset, PTX_SHARED);
    FOR_EACH_LANE (lane, machine->lanes) {
        uint32_t size = (uint32_t)input_value(machine, op, 2, lane);
        if (size % BULK_PIECE != 0)
            fail(machine, "misaligned", op->line, "Copy the tail with ordinary loads.",
                 "%s asks cp.async.bulk for %u bytes, which is not a multiple of 16.",
                 name_lane(machine, lane), size);
        copy_range(machine, op, to.addresses[lane], from.addresses[lane], size);
        if (has_barrier)
            update(machine, &barriers, lane, COMPLETE, size);
    }
}

/* [target], [source], size [, [barrier]] */
bool decode_bulk_copy(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    const PtxOperand *operands = instruction->operands;
    if (find_modifier(decoder, (const char *[]){"commit_group", "wait_group", "prefetch"}, 3) >= 0)
        return decode_nothing(decoder, op);
    BulkDetail *detail = ARENA_NEW(decoder->arena, BulkDetail);
    op->detail = detail;
    op->run = run_bulk_copy;
    op->space = instruction_space(instruction);
    detail->source_space = op->space == PTX_SHARED ? PTX_GLOBAL : PTX_SHARED;
    if (!has_modifier(decoder, "global") || instruction->operand_count < (op->space == PTX_SHARED ? 4 : 3))
        return false;
    return add_address(decoder, op, &operands[0], op->space, &op->offset) &&
           add_address(decoder, op, &operands[1], detail->source_space, &detail->source_offset) &&
           add_input(decoder, op, &operands[2], TYPE_U32) && op->input_count == 3 &&
           (op->space != PTX_SHARED ||
            add_address(decoder, op, &operands[3], PTX_SHARED, &detail->barrier_offset));
}
