/* The instructions that only compute: registers in, registers out, for a whole warp at a time. Memory,
 * control flow, barriers, shuffles and votes are the machine's (validator/simt). */
#pragma once

#include "validator/ptx/ptx.h"

enum {
    WARP_LANES = 32,
    ALU_MOST_OUTPUTS = 8,
    ALU_MOST_INPUTS = 28
};

/* One register of a warp. A value of up to 32 bits is in `u32`, and its bits above the register's width are
 * unspecified. A predicate is one bit for each lane. */
typedef union {
    _Alignas(64) uint32_t u32[WARP_LANES];
    int32_t i32[WARP_LANES];
    float f32[WARP_LANES];
    uint64_t u64[WARP_LANES];
    int64_t i64[WARP_LANES];
    double f64[WARP_LANES];
    uint32_t predicate;
} Row;

typedef struct AluOp AluOp;

/* Computes at least the first `lanes` lanes, active or not, so it never traps on any bits. The machine keeps
 * the inactive lanes' old values. An output may be the same row as an input, unless `op->needs_own_outputs`.
 */
typedef void AluFunction(const AluOp *op, Row *const *outputs, const Row *const *inputs, int lanes);

typedef struct {
    /* A register, a special register, a constant, a variable or a function; for an output, a register or a
     * sink. The function applies a predicate's `negated` itself. NULL stands for the thread's carry flag,
     * which is a predicate. */
    const PtxOperand *operand;
    int bits;          /* The row's layout: 1, 32 or 64. The machine fits other registers to it. */
    uint64_t constant; /* A constant's value, converted to the instruction's type. */
} AluOperand;

/* What an instruction spends, for the counters. */
typedef enum {
    ALU_MOVE,
    ALU_INTEGER,
    ALU_FLOAT16,
    ALU_FLOAT32,
    ALU_FLOAT64,
    ALU_SPECIAL, /* Division, roots, and the transcendental functions. */
    ALU_CONVERT,
    ALU_TENSOR,
    ALU_CLASS_COUNT,
} AluClass;

/* Which inputs an output depends on, for following uninitialised values. */
typedef enum {
    ALU_FLOW_LANE,   /* Every input of its own lane. */
    ALU_FLOW_SELECT, /* inputs[2], a predicate, and inputs[0] where that is true or inputs[1] where it is not.
                      */
    ALU_FLOW_WARP,   /* Inputs of other lanes too, as in a matrix product. The whole warp runs it together. */
} AluFlow;

struct AluOp {
    AluFunction *run;
    AluClass unit;
    AluFlow flow;
    bool needs_own_outputs;
    uint32_t flops; /* Of one lane. */
    AluOperand *outputs, *inputs;
    size_t output_count, input_count;
    const void *detail; /* The function's own. */
};

/* False when the instruction is not one of these, or has a form that they lack: nothing is guessed. */
bool alu_decode(Arena *arena, const PtxFunction *function, const PtxInstruction *instruction, AluOp *op);

/* How a wmma.load or wmma.store spreads a matrix over the warp, as the wmma.mma here expects it. */
typedef struct {
    int rows, columns, element_bits;
    int registers; /* Of each lane. */
    bool row_major;
    /* [lane * elements of a lane + element] is row * columns + column. A lane's elements fill its registers
     * from the low bits up, and an element of the matrix may appear more than once. */
    const uint16_t *places;
} WmmaLayout;

bool alu_wmma_layout(Arena *arena, const PtxInstruction *instruction, WmmaLayout *layout);
