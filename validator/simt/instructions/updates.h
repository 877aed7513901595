/* The arithmetic of atomics, which bulk reductions share. */
#pragma once

#include "validator/simt/decode/decoder.h"

typedef enum {
    UPDATE_ADD,
    UPDATE_MIN,
    UPDATE_MAX,
    UPDATE_INC,
    UPDATE_DEC,
    UPDATE_AND,
    UPDATE_OR,
    UPDATE_XOR,
    UPDATE_EXCHANGE,
    UPDATE_COMPARE_AND_SWAP,
} UpdateKind;

typedef struct {
    UpdateKind kind;
    Type type;
    const AluOp *halves; /* For the types made of halves. */
} Update;

/* The instruction's, or -1. */
int find_update_kind(const Decoder *decoder);

/* `type` is a modifier, such as "u32" or "bf16x2". False when the two do not go together. */
bool decode_update(Decoder *decoder, UpdateKind kind, const char *type, Update *update);

/* The same, with the kind and the type of the instruction. */
bool decode_named_update(Decoder *decoder, Update *update);

/* `replacement` is for a compare-and-swap. */
uint64_t update_value(Machine *machine, const Update *update, uint64_t old, uint64_t operand,
                      uint64_t replacement, bool is_global);
