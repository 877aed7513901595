#include "validator/simt/instructions/updates.h"

#include <math.h>
#include <string.h>

#include "validator/simt/run/machine.h"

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

static uint64_t update_integer(const Update *update, uint64_t old, uint64_t operand, uint64_t replacement) {
    bool is_signed = update->type.kind == 's';
    old = widen(old, update->type.bits, is_signed);
    operand = widen(operand, update->type.bits, is_signed);
    bool is_less = is_signed ? (int64_t)operand < (int64_t)old : operand < old;
    switch (update->kind) {
    case UPDATE_ADD:
        return old + operand;
    case UPDATE_MIN:
        return is_less ? operand : old;
    case UPDATE_MAX:
        return is_less ? old : operand;
    case UPDATE_INC:
        return old >= operand ? 0 : old + 1;
    case UPDATE_DEC:
        return old == 0 || old > operand ? operand : old - 1;
    case UPDATE_AND:
        return old & operand;
    case UPDATE_OR:
        return old | operand;
    case UPDATE_XOR:
        return old ^ operand;
    case UPDATE_EXCHANGE:
        return operand;
    default:
        return old == operand ? replacement : old;
    }
}

uint64_t update_value(Machine *machine, const Update *update, uint64_t old, uint64_t operand,
                      uint64_t replacement, bool is_global) {
    if (update->halves)
        return update_halves(machine, update->halves, old, operand);
    if (update->type.kind == 'f')
        return add_floats(old, operand, update->type.bits, is_global);
    return update_integer(update, old, operand, replacement);
}

int find_update_kind(const Decoder *decoder) {
    return find_modifier(decoder, update_names, COUNT_OF(update_names));
}

/* The ALU has the arithmetic of halves, as the instruction of the same name. */
static bool decode_halves(Decoder *decoder, const char *type, Update *update) {
    PtxRegister *registers = ARENA_NEW(decoder->arena, PtxRegister);
    *registers = (PtxRegister){"%half", update->type.bits};
    PtxFunction function = {.registers = registers, .register_count = 1};
    const char *opcode = update_names[update->kind];
    PtxInstruction instruction = {
        .mnemonic = arena_format(decoder->arena, "%s.%s", opcode, type),
        .opcode = opcode,
        .modifiers = &type,
        .modifier_count = 1,
        .operands = ARENA_ARRAY(decoder->arena, PtxOperand, 3),
        .operand_count = 3,
    };
    AluOp *alu = ARENA_NEW(decoder->arena, AluOp);
    update->halves = alu;
    return update->kind <= UPDATE_MAX && alu_decode(decoder->arena, &function, &instruction, alu);
}

bool decode_update(Decoder *decoder, UpdateKind kind, const char *type, Update *update) {
    *update = (Update){.kind = kind, .type = type_named(type)};
    if (update->type.kind == 'f' && strstr(type, "f16"))
        return decode_halves(decoder, type, update);
    return update->type.bits >= 8 && (update->type.kind != 'f' || kind == UPDATE_ADD);
}

bool decode_named_update(Decoder *decoder, Update *update) {
    const PtxInstruction *instruction = decoder->instruction;
    int kind = find_update_kind(decoder);
    for (size_t i = instruction->modifier_count; kind >= 0 && i-- > 0;)
        if (type_named(instruction->modifiers[i]).bits != 0)
            return decode_update(decoder, kind, instruction->modifiers[i], update);
    return false;
}
