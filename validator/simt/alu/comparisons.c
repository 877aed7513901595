/* setp, set and testp. */
#include "validator/simt/alu/lanes.h"

/* `other` is the third input, which forms without and, or or xor lack. */
LANE_INLINE uint32_t combined(uint32_t flags, uint32_t holds, uint32_t other) {
    return flags & ALU_AND ? holds & other : flags & ALU_OR ? holds | other : holds ^ other;
}

LANE_INLINE void set_predicates(const AluOp *op, Row *const *outputs, const Row *const *inputs,
                                uint32_t holds) {
    uint32_t flags = mode_of(op)->flags, other = op->input_count > 2 ? predicate_input(op, inputs, 2) : 0;
    outputs[0]->predicate = combined(flags, holds, other);
    if (op->output_count > 1)
        outputs[1]->predicate = combined(flags, ~holds, other);
}

LANE_INLINE uint32_t wanted(const AluOp *op, uint32_t relation) {
    return mode_of(op)->choice & relation ? UINT32_MAX : 0;
}

/* One function serves all comparisons of a type: each lane picks the answer for the relation that it finds.
 * `Mask` is as wide as the operands, which keeps the vectors in step, and `read` is a cast or a function. */
#define COMPARISON(name, Mask, read, member)                                                                 \
    WARP_FUNCTION(name) {                                                                                    \
        Mask if_less = wanted(op, ALU_LESS), if_equal = wanted(op, ALU_EQUAL);                               \
        Mask if_greater = wanted(op, ALU_GREATER), if_unordered = wanted(op, ALU_UNORDERED), holds = 0;      \
        EACH_LANE {                                                                                          \
            __typeof__(read(0)) left = read(A(member)), right = read(B(member));                             \
            Mask answer = left >= right ? if_greater : if_unordered;                                         \
            answer = left == right ? if_equal : answer;                                                      \
            holds |= (left < right ? if_less : answer) & LANE_BIT[lane];                                     \
        }                                                                                                    \
        set_predicates(op, outputs, inputs, (uint32_t)holds);                                                \
    }

COMPARISON(compare_s16, uint32_t, (int16_t), u32)
COMPARISON(compare_u16, uint32_t, (uint16_t), u32)
COMPARISON(compare_s32, uint32_t, (int32_t), i32)
COMPARISON(compare_u32, uint32_t, (uint32_t), u32)
COMPARISON(compare_f32, uint32_t, (float), f32)
COMPARISON(compare_f16, uint32_t, float_from_f16, u32)
COMPARISON(compare_bf16, uint32_t, float_from_bf16, u32)
COMPARISON(compare_s64, uint64_t, (int64_t), i64)
COMPARISON(compare_u64, uint64_t, (uint64_t), u64)
COMPARISON(compare_f64, uint64_t, (double), f64)

static uint32_t relation(const AluLane *lane, int element) {
    const AluType *type = lane->mode->input_types[0];
    if (type->kind != ALU_TYPE_FLOAT) {
        bool is_less =
            type->kind == ALU_TYPE_SIGNED ? (int64_t)lane->a < (int64_t)lane->b : lane->a < lane->b;
        return is_less ? ALU_LESS : lane->a == lane->b ? ALU_EQUAL : ALU_GREATER;
    }
    double left = alu_float_input(lane, type, lane->a, element);
    double right = alu_float_input(lane, type, lane->b, element);
    return left < right ? ALU_LESS : left == right ? ALU_EQUAL : left > right ? ALU_GREATER : ALU_UNORDERED;
}

static bool holds_for(const AluLane *lane, int element) {
    return combined(lane->mode->flags, (relation(lane, element) & lane->mode->choice) != 0,
                    (uint32_t)lane->c);
}

static uint64_t compare_halves(AluLane *lane) {
    if (lane->mode->input_types[0]->elements == 2)
        lane->second_output = holds_for(lane, 1);
    return holds_for(lane, 0);
}

/* True is 1.0 in a float, and all ones in an integer. */
static uint64_t set_value(AluLane *lane) {
    const AluType *type = lane->mode->types[0];
    int elements = lane->mode->input_types[0]->elements, bits = type->bits / elements;
    uint64_t truth =
        type->format ? float_encode(type->format, 1, ROUND_TO_ZERO, false) : low_bits(~0ULL, bits);
    uint64_t result = 0;
    for (int element = 0; element < elements; element++)
        result |= holds_for(lane, element) ? truth << (element * bits) : 0;
    return result;
}

static uint64_t test_class(AluLane *lane) {
    bool is_double = lane->mode->types[0]->bits == 64;
    int class =
        is_double ? fpclassify(double_of_bits(lane->a)) : fpclassify(float_of_bits((uint32_t)lane->a));
    return lane->mode->choice >> class & 1;
}

#define EQUALITY "eq|ne"
#define SIGNED EQUALITY "|lt|le|gt|ge"
#define UNSIGNED SIGNED "|lo|ls|hi|hs"
#define FLOAT SIGNED "|equ|neu|ltu|leu|gtu|geu|num|nan"

// clang-format off
/* Every comparison comes alone, and combined with a predicate. */
#define COMPARE(opcode, relations, types, operands, ...) \
    {opcode, relations " " types, operands, COST_PLAIN, __VA_ARGS__}, \
    {opcode, relations " and|or|xor " types, operands " p", COST_PLAIN, __VA_ARGS__}

/* A setp may also give the opposite answer. */
#define SETP(relations, types, function) \
    COMPARE("setp", relations, types, "p = T T", WARP(function)), \
    COMPARE("setp", relations, types, "p|p = T T", WARP(function))

#define SET(relations, types) COMPARE("set", relations, types, "T = S S", LANE(set_value))
// clang-format on

const AluForm alu_comparison_forms[] = {
    SETP(SIGNED, "s32", compare_s32),
    SETP(UNSIGNED, "u32", compare_u32),
    SETP(FLOAT, "ftz? f32", compare_f32),
    SETP(SIGNED, "s64", compare_s64),
    SETP(UNSIGNED, "u64", compare_u64),
    SETP(FLOAT, "f64", compare_f64),
    SETP(SIGNED, "s16", compare_s16),
    SETP(UNSIGNED, "u16", compare_u16),
    SETP(EQUALITY, "b16", compare_u16),
    SETP(EQUALITY, "b32", compare_u32),
    SETP(EQUALITY, "b64", compare_u64),
    COMPARE("setp", FLOAT, "f16", "p = T T", WARP(compare_f16)),
    COMPARE("setp", FLOAT, "bf16", "p = T T", WARP(compare_bf16)),
    COMPARE("setp", FLOAT, "ftz f16", "p = T T", LANE(compare_halves)),
    COMPARE("setp", FLOAT, "ftz? f16x2", "p|p = T T", LANE(compare_halves)),
    COMPARE("setp", FLOAT, "bf16x2", "p|p = T T", LANE(compare_halves)),

    SET(EQUALITY, "u32|s32|f32 b16|b32|b64"),
    SET(SIGNED, "u32|s32|f32 s16|s32|s64"),
    SET(UNSIGNED, "u32|s32|f32 u16|u32|u64"),
    SET(FLOAT, "ftz? u32|s32|f32 f32"),
    SET(FLOAT, "u32|s32|f32 f64"),
    SET(FLOAT, "ftz? f16|u16|s16|u32|s32 f16"),
    SET(FLOAT, "bf16|u16|s16|u32|s32 bf16"),
    SET(FLOAT, "f16|bf16 f32"),
    SET(FLOAT, "ftz? f16x2|u32|s32 f16x2"),
    SET(FLOAT, "bf16x2|u32|s32 bf16x2"),

    {"testp", "finite|infinite|number|notanumber|normal|subnormal f32|f64", "p = T", COST_PLAIN,
     LANE(test_class)},
    {0},
};
