/* The table of instruction forms. Each of its sections is in the file that holds the functions it names.
 * An instruction takes the first row that fits, so a fast special case stands before the general one.
 *
 * A row's WARP function has a 32-lane loop that the compiler vectorises. A LANE function handles one lane,
 * and suits rare forms: it is shorter to write and many times slower. After adding a row, have ptxas confirm
 * that its forms exist, with the kernels that `differential ptx sm_90a` prints. */
#pragma once

#include "validator/simt/alu/alu.h"
#include "validator/simt/alu/floats.h"

typedef enum {
    ALU_TYPE_UNSIGNED, /* Untyped bits and predicates too. */
    ALU_TYPE_SIGNED,
    ALU_TYPE_FLOAT,
} AluTypeKind;

typedef struct {
    const char *name;
    AluTypeKind kind;
    int bits, elements; /* "f16x2" has 32 bits and 2 elements. */
    const FloatFormat *format;
} AluType;

/* NULL when the name is no type. */
const AluType *alu_type_named(Text name);

/* A comparison is the set of these for which it holds. */
enum {
    ALU_LESS = 1,
    ALU_EQUAL = 2,
    ALU_GREATER = 4,
    ALU_UNORDERED = 8,
};

/* Modifiers, by their own names. */
enum {
    ALU_FTZ = 1 << 0,
    ALU_SAT = 1 << 1,
    ALU_SATFINITE = 1 << 2,
    ALU_RELU = 1 << 3,
    ALU_NAN = 1 << 4,
    ALU_XORSIGN = 1 << 5,
    ALU_ABS = 1 << 6,
    ALU_HI = 1 << 7,
    ALU_WIDE = 1 << 8,
    ALU_CLAMP = 1 << 9,
    ALU_SHIFTAMT = 1 << 10,
    ALU_AND = 1 << 11,
    ALU_OR = 1 << 12,
    ALU_XOR = 1 << 13,
    ALU_ADD = 1 << 14,
    ALU_INTEGRAL = 1 << 15, /* rni, rzi, rmi or rpi */
};

enum {
    ALU_MOST_TYPES = 5,
    ALU_LANE_INPUTS = 4
};

typedef struct AluForm AluForm;

/* What an instruction's modifiers and operands say. It is every AluOp's `detail`. */
typedef struct {
    const AluForm *form;
    uint32_t flags;
    uint32_t choice; /* A comparison, or the classes that testp asks for. */
    Rounding rounding;
    const AluType *types[ALU_MOST_TYPES]; /* In the order of the modifiers. */
    size_t type_count;
    const AluType *input_types[ALU_MOST_INPUTS], *output_types[ALU_MOST_OUTPUTS];
    uint32_t negations[ALU_LANE_INPUTS]; /* All ones for an input written !p. */
    AluFunction *plain;                  /* What runs between the adjustments of ftz, sat and rounding. */
    const struct AluProduct *product;    /* Of a matrix instruction. */
} AluMode;

/* One lane's inputs, each extended to 64 bits as its type says. Those that an instruction lacks are 0. */
typedef struct {
    const AluMode *mode;
    uint64_t a, b, c, d;
    size_t input_count;
    uint64_t second_output;
} AluLane;

typedef uint64_t AluLaneFunction(AluLane *lane);

typedef enum {
    COST_MOVE,
    COST_PLAIN, /* The unit of the instruction's type. */
    COST_ONE_FLOP,
    COST_TWO_FLOPS,
    COST_SPECIAL,
    COST_CONVERT,
    COST_TENSOR,
} AluCost;

struct AluForm {
    const char *opcode;
    /* Groups with spaces between, such as "rn|rz? ftz? f32". An instruction has one word of each group,
     * unless the group ends in a question mark. Only types must come in this order. */
    const char *modifiers;
    /* Outputs, "=", inputs. A digit makes a vector of the next letter, and "|" joins a pair.
     *   T S R   the first, second and third type of the modifiers
     *   W H Q   twice, half and a quarter the first type's width
     *   p c     a predicate, and the carry flag, which is not written
     *   u h i   32 and 16 bits, and an 8-bit immediate
     *   m s     a sparse matrix's metadata, and the immediate that selects the lanes which hold it
     *   f d     f32 and f64 */
    const char *operands;
    AluCost cost;
    /* Either functions of a whole warp, for any processor and for one with AVX2, or a function of one lane.
     * The former round to nearest and ignore ftz and sat: those are applied around them. */
    AluFunction *portable, *avx2;
    AluFunction *avx512; /* Only where it pays. */
    AluLaneFunction *lane;
    bool rounds_itself; /* A function of a warp that has its one rounding mode built in. */
    /* For an f32 result that can round up to the least normal number: the power of two by which to scale each
     * input so that the result doubles. ftz needs it. */
    int8_t doubling[ALU_LANE_INPUTS];
    const char *target; /* One that has the form, when sm_90a does not. */
};

/* Each section ends with a row that has no opcode, and the list of them ends with NULL. */
extern const AluForm alu_move_forms[], alu_integer_forms[], alu_bit_forms[], alu_comparison_forms[],
    alu_float_forms[], alu_half_forms[], alu_conversion_forms[], alu_video_forms[], alu_matrix_forms[];
extern const AluForm *const alu_sections[];

/* One written operand of a form, or the carry flag. */
typedef struct {
    char letter;
    const AluType *type;
    size_t vector_size; /* 0 for a scalar. */
    bool is_output, is_pair;
} AluSlot;

/* Reads the slot at `*at` in a form's operands, and moves on. False at the end. */
bool alu_next_slot(const AluMode *mode, const char **at, AluSlot *slot);

/* Moves the first group of a form's modifiers, or the first word of a group, out of `rest`. */
bool alu_next_part(Text *rest, char separator, Text *part);

bool alu_modifiers_fit(const AluForm *form, const PtxInstruction *instruction);
void alu_read_modifiers(const PtxInstruction *instruction, AluMode *mode);

/* Gives `op` its function, once its operands and its mode's form are known. */
void alu_choose_function(AluOp *op, AluMode *mode);

/* Fills in a matrix instruction's `product` and `flops`. */
void alu_plan_product(Arena *arena, const PtxInstruction *instruction, AluOp *op, AluMode *mode);
