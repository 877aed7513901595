/* From a function's PTX to its Code: decode.c makes ops by the table in instructions/table.c, segments.c cuts
 * and ranks them, and registers.c gives their registers rows. */
#pragma once

#include "validator/simt/program.h"

typedef struct {
    uint64_t value;
    uint8_t bits;
} Constant;

typedef struct {
    SimtProgram *program;
    Arena *arena;   /* The program's. */
    Arena *scratch; /* Ends with the decoding. */
    const PtxFunction *function;
    const PtxInstruction *instruction;
    Slot outputs[MOST_OPERANDS], inputs[MOST_OPERANDS]; /* Of the op that is being made. */
    Constant *constants;
    size_t constant_count;
    uint32_t *constant_table; /* By hash: an index plus 1. */
} Decoder;

/* Fills in the op for `decoder->instruction`. False when it has a form that the machine lacks. */
typedef bool DecodeFunction(Decoder *decoder, Op *op);

typedef struct {
    const char *opcode;
    DecodeFunction *decode;
    uint8_t fewest_operands;
    /* Those that it may have besides a type, between spaces. A * ends a prefix. */
    const char *modifiers;
} InstructionKind;

/* NULL for what is left to the ALU. */
const InstructionKind *instruction_kind(const char *opcode);

/* An instruction that the machine lacks becomes an op that says so, if it is ever reached. */
Code *decode_function(SimtProgram *program, const PtxFunction *function);

/* Slots name this many before they get rows: the function's registers, the carry flag, and then the upper
 * half of each register. One of 128 bits is two operands of an instruction that has `.b128`. */
static inline size_t register_numbers(const Decoder *decoder) {
    return 2 * decoder->function->register_count + 1;
}

bool has_modifier(const Decoder *decoder, const char *modifier);

/* The index of the first of `names` that the instruction has, or -1. */
int find_modifier(const Decoder *decoder, const char *const *names, size_t count);

/* With 0 bits when the modifier is no type. */
Type type_named(const char *name);

/* The instruction's last type, with 0 bits if it has none; its state space; and its vector length, or 1. */
Type instruction_type(const PtxInstruction *instruction);
PtxSpace instruction_space(const PtxInstruction *instruction);
int instruction_elements(const PtxInstruction *instruction);

extern const Type TYPE_PREDICATE, TYPE_U32, TYPE_U64;

/* Each appends to the op's slots, one for each item of a vector or a pair. `type` is for constants. */
bool add_input(Decoder *decoder, Op *op, const PtxOperand *operand, Type type);
bool add_output(Decoder *decoder, Op *op, const PtxOperand *operand);
bool add_constant(Decoder *decoder, Op *op, uint64_t value, int bits);

/* Appends the base of an [address] in `space`, and gives its offset. */
bool add_address(Decoder *decoder, Op *op, const PtxOperand *operand, PtxSpace space, int64_t *offset);

/* The function's instructions, changed so that each local array's address has its number. */
const PtxInstruction *number_local_arrays(Decoder *decoder);

/* `ops` has one for each instruction and then a return. */
void cut_segments(Decoder *decoder, Code *code, Op *ops);
void find_repeated_bases(Decoder *decoder, const Code *code, Op *ops); /* While slots name registers. */
void classify_reads(Decoder *decoder, Code *code, Op *ops);            /* Likewise. */
void allocate_registers(Decoder *decoder, Code *code, Op *ops);
