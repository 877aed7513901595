/* The video instructions that work on the bytes or the halves of a word, without operand selectors. */
#include "validator/simt/alu/lanes.h"

typedef int64_t PartOperation(const AluLane *lane, int64_t left, int64_t right);

/* The opcode ends in the number of parts. With .add their results are summed, and otherwise packed. */
static uint64_t for_each_part(const AluLane *lane, PartOperation *operation) {
    const AluMode *mode = lane->mode;
    const AluType *const *factors = mode->types + mode->type_count - 2;
    int bits = strchr(mode->form->opcode, '4') ? 8 : 16;
    int64_t least = mode->types[0]->kind == ALU_TYPE_SIGNED ? -(1 << (bits - 1)) : 0;
    uint64_t packed = 0, sum = lane->c;
    for (int shift = 0; shift < 32; shift += bits) {
        int64_t left = (int64_t)extend(lane->a >> shift, bits, factors[0]->kind == ALU_TYPE_SIGNED);
        int64_t right = (int64_t)extend(lane->b >> shift, bits, factors[1]->kind == ALU_TYPE_SIGNED);
        int64_t part = operation(lane, left, right);
        if (has(lane, ALU_SAT))
            part = clamp(part, least, least + (1 << bits) - 1);
        packed |= low_bits((uint64_t)part, (uint64_t)bits) << shift;
        sum += (uint64_t)part;
    }
    return has(lane, ALU_ADD) ? sum : packed;
}

#define PARTWISE(name, expression)                                                                           \
    static int64_t name##_part(const AluLane *lane __attribute__((unused)), int64_t a, int64_t b) {          \
        return (expression);                                                                                 \
    }                                                                                                        \
    static uint64_t name(AluLane *lane) {                                                                    \
        return for_each_part(lane, name##_part);                                                             \
    }

PARTWISE(add, a + b)
PARTWISE(subtract, a - b)
PARTWISE(average, (a + b + (a + b >= 0)) >> 1)
PARTWISE(distance, a < b ? b - a : a - b)
PARTWISE(minimum, a < b ? a : b)
PARTWISE(maximum, a > b ? a : b)
PARTWISE(compare, (lane->mode->choice & (a < b ? ALU_LESS : a == b ? ALU_EQUAL : ALU_GREATER)) != 0)

// clang-format off
#define TWO_AND_FOUR(opcode, modifiers, function) \
    {opcode "2", modifiers, "u = u u u", COST_PLAIN, LANE(function)}, \
    {opcode "4", modifiers, "u = u u u", COST_PLAIN, LANE(function)}
// clang-format on

#define ARITHMETIC "u32|s32 u32|s32 u32|s32 sat|add?"

const AluForm alu_video_forms[] = {
    TWO_AND_FOUR("vadd", ARITHMETIC, add),
    TWO_AND_FOUR("vsub", ARITHMETIC, subtract),
    TWO_AND_FOUR("vavrg", ARITHMETIC, average),
    TWO_AND_FOUR("vabsdiff", ARITHMETIC, distance),
    TWO_AND_FOUR("vmin", ARITHMETIC, minimum),
    TWO_AND_FOUR("vmax", ARITHMETIC, maximum),
    TWO_AND_FOUR("vset", "u32|s32 u32|s32 eq|ne|lt|le|gt|ge add?", compare),
    {0},
};
