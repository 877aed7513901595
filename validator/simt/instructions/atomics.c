/* atom and red. Lanes take their turns in order, each as a read and a write of its own. */
#include <math.h>
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/instructions/transfer.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/flags.h"
#include "validator/simt/watch/taint.h"

typedef enum {
    ADD,
    MIN,
    MAX,
    INC,
    DEC,
    AND,
    OR,
    XOR,
    EXCHANGE,
    COMPARE_AND_SWAP
} Update;

static const char *const update_names[] = {"add", "min", "max", "inc",  "dec",
                                           "and", "or",  "xor", "exch", "cas"};

static float flush(float value) {
    return fpclassify(value) == FP_SUBNORMAL ? copysignf(0, value) : value;
}

/* In global memory, a sum of floats treats subnormals as zeros. */
static uint64_t add_floats(uint64_t left, uint64_t right, int bits, bool is_global) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } sum = {left}, term = {right};
    if (bits == 64)
        sum.f64 += term.f64;
    else
        sum.f32 = is_global ? flush(flush(sum.f32) + flush(term.f32)) : sum.f32 + term.f32;
    return sum.bits;
}

static uint64_t update_halves(Machine *machine, const AluOp *alu, uint64_t old, uint64_t operand) {
    Row *rows = machine->workspace->spare_outputs;
    rows[1].u32[0] = (uint32_t)old;
    rows[2].u32[0] = (uint32_t)operand;
    alu->run(alu, (Row *[]){&rows[0]}, (const Row *[]){&rows[1], &rows[2]}, 1);
    return rows[0].u32[0];
}

static uint64_t update_integer(const Op *op, uint64_t old, uint64_t operand, uint64_t replacement) {
    bool is_signed = op->type.kind == 's';
    old = widen(old, op->type.bits, is_signed);
    operand = widen(operand, op->type.bits, is_signed);
    bool is_less = is_signed ? (int64_t)operand < (int64_t)old : operand < old;
    switch ((Update)op->variant) {
    case ADD:
        return old + operand;
    case MIN:
        return is_less ? operand : old;
    case MAX:
        return is_less ? old : operand;
    case INC:
        return old >= operand ? 0 : old + 1;
    case DEC:
        return old == 0 || old > operand ? operand : old - 1;
    case AND:
        return old & operand;
    case OR:
        return old | operand;
    case XOR:
        return old ^ operand;
    case EXCHANGE:
        return operand;
    default:
        return old == operand ? replacement : old;
    }
}

/* Works out what the lane will store, and gives what it read through `old`. */
static void update_lane(Machine *machine, Request *request, uint32_t lane, uint8_t *old) {
    const Op *op = request->op;
    uint32_t size = op->type.bits / 8;
    copy_value(old, request->bytes[lane], request->size);
    for (uint32_t i = 0; i < op->elements; i++) {
        uint64_t value = 0, operand = input_value(machine, op, 1 + i, lane);
        copy_value(&value, old + i * size, size);
        if (op->detail)
            value = update_halves(machine, op->detail, value, operand);
        else if (op->type.kind == 'f')
            value = add_floats(value, operand, op->type.bits, has_lane(request->global, lane));
        else
            value = update_integer(op, value, operand,
                                   op->variant == COMPARE_AND_SWAP ? input_value(machine, op, 2, lane) : 0);
        copy_value(request->data[lane] + i * size, &value, size);
    }
}

/* The new value inherits from the old one and from the operands. Gives the old one's mark. */
static Mark follow_taint(Machine *machine, Request *request, uint32_t lane) {
    const Op *op = request->op;
    Mark old = has_lane(request->unknown, lane) ? MARK_UNKNOWN : request->marks[lane][0];
    if (old == MARK_UNWRITTEN)
        old = request_unwritten(machine, request, lane);
    Mark mark = op->variant == EXCHANGE ? MARK_CLEAN : old;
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
        changes && op->waits && op->variant >= EXCHANGE && !flags_is_unlock(machine, request, lane);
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

static void run_atomic(Machine *machine, const Op *op) {
    Request request;
    request_open(&request, op, machine->lanes, op->elements * op->type.bits / 8, true);
    request_aim(machine, &request, 0, op->offset, op->space);
    request_locate(machine, &request);
    count_request(machine, &request, true);
    uint8_t old_values[WARP_LANES][WIDEST_ACCESS];
    Mark old_marks[WARP_LANES];
    FOR_EACH_LANE (lane, machine->lanes)
        old_marks[lane] = take_turn(machine, &request, lane, old_values[lane]);
    if (!op->result_is_read)
        return;
    request_open(&request, op, machine->lanes, request.size, false);
    FOR_EACH_LANE (lane, machine->lanes) {
        request.bytes[lane] = old_values[lane];
        if (old_marks[lane] != MARK_CLEAN)
            request_taint(&request, lane, 0, request.size, old_marks[lane]);
    }
    load_outputs(machine, op, &request);
    note_polls(machine, op, &request);
}

/* The ALU has the arithmetic of halves, as the instruction of the same name. */
static bool decode_half_update(Decoder *decoder, Op *op, const char *type) {
    PtxRegister *registers = ARENA_NEW(decoder->arena, PtxRegister);
    *registers = (PtxRegister){"%half", op->type.bits};
    PtxFunction function = {.registers = registers, .register_count = 1};
    const char *opcode = update_names[op->variant];
    PtxInstruction instruction = {
        .mnemonic = arena_format(decoder->arena, "%s.%s", opcode, type),
        .opcode = opcode,
        .modifiers = &type,
        .modifier_count = 1,
        .operands = ARENA_ARRAY(decoder->arena, PtxOperand, 3),
        .operand_count = 3,
    };
    AluOp *alu = ARENA_NEW(decoder->arena, AluOp);
    op->detail = alu;
    return op->variant <= MAX && alu_decode(decoder->arena, &function, &instruction, alu);
}

static bool decode_update(Decoder *decoder, Op *op, const PtxOperand *operands, size_t count) {
    static const char *const half_types[] = {"f16", "f16x2", "bf16", "bf16x2"};
    int update = find_modifier(decoder, update_names, COUNT_OF(update_names));
    if (update < 0 || !decode_access(decoder, op, &operands[0]) ||
        !add_input(decoder, op, &operands[1], op->type) || op->input_count != 1 + op->elements)
        return false;
    op->run = run_atomic;
    op->variant = (uint8_t)update;
    op->access = update == ADD ? ACCESS_SUM : ACCESS_UPDATE;
    op->is_strong = true;
    op->stores_inputs = update != MIN && update != MAX && update != COMPARE_AND_SWAP;
    if (update == COMPARE_AND_SWAP && (count < 3 || !add_input(decoder, op, &operands[2], op->type)))
        return false;
    int half = find_modifier(decoder, half_types, COUNT_OF(half_types));
    return half >= 0 ? decode_half_update(decoder, op, half_types[half])
                     : op->type.kind != 'f' || update == ADD;
}

bool decode_atomic(Decoder *decoder, Op *op) {
    const PtxInstruction *instruction = decoder->instruction;
    return decode_update(decoder, op, instruction->operands + 1, instruction->operand_count - 1) &&
           add_output(decoder, op, &instruction->operands[0]) && op->output_count <= op->elements;
}

bool decode_reduction(Decoder *decoder, Op *op) {
    return decode_update(decoder, op, decoder->instruction->operands, decoder->instruction->operand_count);
}
