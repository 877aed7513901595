/* Barrier objects in shared memory. */
#include "validator/simt/instructions/mbarrier.h"

#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/flags.h"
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

/* The eight bytes of an mbarrier, which are opaque to programs. */
typedef struct {
    uint64_t phase : 1;
    uint64_t expected : 20;
    uint64_t pending : 20;
    int64_t bytes : 23;
} State;

static void locate_barriers(Machine *machine, Request *request, const Op *op) {
    request_open(request, op, machine->lanes, sizeof(State), true);
    request_aim(machine, request, 0, op->offset, op->space);
    request_locate(machine, request);
}

/* Only its initialisation is an access that can race. */
static void check_initialised(Machine *machine, Request *request, uint32_t lane) {
    const Op *op = request->op;
    if (request->marks[lane][0] == MARK_UNWRITTEN)
        fail(machine, "uninitialized_read", op->line,
             "Initialise it in one thread, and call __syncthreads() before any other uses it.",
             "%s uses the mbarrier at %s before it is initialised.", name_lane(machine, lane),
             name_address(machine, request->addresses[lane]));
    Stamp use = stamp_for_lane(stamp_now(machine, op, ACCESS_POLL), lane, 0, WORD_BYTES);
    if (!has_lane(request->watched, lane) ||
        is_plainly_ordered(request->histories[lane]->stores, stamp_thread(use), horizon_of(machine, true)))
        return;
    races_check_read(machine, request, lane, 0, use);
    if (has_lane(request->tainted, lane))
        taint_fail(machine, request->carried[lane][0], "is used as an mbarrier", op->line);
}

static State read_state(Machine *machine, Request *request, uint32_t lane) {
    State state;
    check_initialised(machine, request, lane);
    memcpy(&state, request->bytes[lane], sizeof state);
    return state;
}

/* Gives the phase before the change, which serves as the state that an arrival returns. */
static uint64_t update(Machine *machine, Request *request, uint32_t lane, Kind kind, uint32_t count) {
    State state = read_state(machine, request, lane);
    uint64_t phase = state.phase;
    if (kind == ARRIVE_AND_DROP)
        state.expected -= count;
    if (kind == ARRIVE || kind == ARRIVE_AND_DROP || kind == ARRIVE_AND_EXPECT)
        state.pending -= kind == ARRIVE_AND_EXPECT ? 1 : count;
    if (kind == EXPECT || kind == ARRIVE_AND_EXPECT || kind == COMPLETE)
        state.bytes += kind == COMPLETE ? -(int64_t)count : (int64_t)count;
    if (state.pending == 0 && state.bytes == 0) {
        state.phase ^= 1;
        state.pending = state.expected;
        mbarrier_order_complete_phase(machine, request->addresses[lane]);
    }
    memcpy(request->bytes[lane], &state, sizeof state);
    machine->changes++;
    return phase;
}

void mbarrier_complete_copy(Machine *machine, const Op *op, uint32_t lane, uint64_t address, uint32_t copy,
                            uint32_t bytes) {
    Request request;
    request_open(&request, op, lane_bit(lane), sizeof(State), true);
    request.addresses[lane] = address;
    request.copy = copy;
    request.issuer = lane;
    request_locate(machine, &request);
    if (copy != 0)
        mbarrier_order_copy(machine, address, copy);
    update(machine, &request, lane, COMPLETE, bytes);
}

static void run_init(Machine *machine, const Op *op) {
    Request request;
    locate_barriers(machine, &request, op);
    FOR_EACH_LANE (lane, machine->lanes) {
        uint32_t count = (uint32_t)input_value(machine, op, 1, lane);
        memcpy(request.data[lane], &(State){.expected = count, .pending = count}, sizeof(State));
        mbarrier_order_reset(machine, request.addresses[lane]);
    }
    request_write(machine, &request);
}

static void run_test(Machine *machine, const Op *op) {
    Request request;
    locate_barriers(machine, &request, op);
    Lanes passed = 0;
    FOR_EACH_LANE (lane, machine->lanes) {
        bool is_complete =
            read_state(machine, &request, lane).phase != (input_value(machine, op, 1, lane) & 1);
        note_poll(machine, request.addresses[lane], is_complete);
        passed |= is_complete ? lane_bit(lane) : 0;
        row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane, is_complete);
    }
    machine->awaits_mbarrier |= passed != machine->lanes;
    for (Lanes alike; passed != 0; passed &= ~alike) {
        alike = request_lanes_alike(&request, passed);
        mbarrier_order_wait(machine, op, request.addresses[lowest_lane(alike)], alike);
    }
    taint_clear_outputs(machine, op);
}

/* Lanes that arrive at one barrier release together, which takes one clock. */
static void release_arrivals(Machine *machine, const Request *request) {
    for (Lanes rest = request->lanes, alike; rest != 0; rest &= ~alike) {
        alike = request_lanes_alike(request, rest);
        mbarrier_order_arrive(machine, request->op, request->addresses[lowest_lane(alike)], alike);
    }
}

static void run_update(Machine *machine, const Op *op) {
    Request request;
    locate_barriers(machine, &request, op);
    if (op->variant != EXPECT && op->variant != COMPLETE)
        release_arrivals(machine, &request);
    FOR_EACH_LANE (lane, machine->lanes)
        row_set(slot_row(machine, op->outputs[0]), op->outputs[0].bits, lane,
                update(machine, &request, lane, op->variant, (uint32_t)input_value(machine, op, 1, lane)));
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
    decode_ordering(decoder, op, SCOPE_BLOCK);
    op->is_strong = true;
    op->releases = op->acquires = !has_modifier(decoder, "relaxed");
    op->run = kind == INIT ? run_init : (kind >= TEST ? run_test : run_update);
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
    locate_barriers(machine, &request, op);
    release_arrivals(machine, &request);
    FOR_EACH_LANE (lane, machine->lanes)
        update(machine, &request, lane, ARRIVE, op->variant);
}

bool decode_copy_arrival(Decoder *decoder, Op *op) {
    op->run = run_copy_arrival;
    op->variant = has_modifier(decoder, "noinc");
    op->is_strong = op->releases = true;
    op->space = instruction_space(decoder->instruction);
    return decoder->instruction->operand_count == 1 &&
           add_address(decoder, op, decoder->instruction->operands, op->space, &op->offset);
}
