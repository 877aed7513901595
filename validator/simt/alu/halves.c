/* Arithmetic in f16 and bf16, on pairs, and with the rarer modifiers of min and max. */
#include "validator/simt/alu/lanes.h"

/* A float has over twice the digits of either half, so a sum or a product may be rounded through one. A fused
 * multiply-add may not. */
LANE_INLINE float fused_for_f16(float a, float b, float c) {
    float product = a * b, sum = product + c, c_part = sum - product; /* The product is exact. */
    float error = (product - (sum - c_part)) + (c - c_part);
    uint32_t bits = bits_of_float(sum);
    return float_of_bits(choose(fabsf(error) > 0, (bits - ((bits ^ bits_of_float(error)) >> 31)) | 1, bits));
}

LANE_INLINE float fused_for_bf16(float a, float b, float c) {
    return float_rounded_to_odd(sum_rounded_to_odd((double)a * b, c));
}

#define HALF(input, format, shift) float_from_##format(input(u32) >> (shift))
#define SUM(format, shift) format##_from_float(HALF(A, format, shift) + HALF(B, format, shift))
#define DIFFERENCE(format, shift) format##_from_float(HALF(A, format, shift) - HALF(B, format, shift))
#define PRODUCT(format, shift) format##_from_float(HALF(A, format, shift) * HALF(B, format, shift))
#define LESSER(format, shift) format##_from_float(lesser_f32(HALF(A, format, shift), HALF(B, format, shift)))
#define GREATER(format, shift)                                                                               \
    format##_from_float(greater_f32(HALF(A, format, shift), HALF(B, format, shift)))
#define FUSED(format, shift)                                                                                 \
    format##_from_float(                                                                                     \
        fused_for_##format(HALF(A, format, shift), HALF(B, format, shift), HALF(C, format, shift)))

#define SINGLE_AND_PAIR(name, format, OPERATION)                                                             \
    LANEWISE(name##_##format, u32, OPERATION(format, 0))                                                     \
    LANEWISE(name##_##format##x2, u32, OPERATION(format, 0) | OPERATION(format, 16) << 16)

#define ALL_HALVES(name, OPERATION)                                                                          \
    SINGLE_AND_PAIR(name, f16, OPERATION) SINGLE_AND_PAIR(name, bf16, OPERATION)

ALL_HALVES(add, SUM)
ALL_HALVES(subtract, DIFFERENCE)
ALL_HALVES(multiply, PRODUCT)
ALL_HALVES(fuse, FUSED)
ALL_HALVES(minimum, LESSER)
ALL_HALVES(maximum, GREATER)
LANEWISE(flip_signs, u32, A(u32) ^ 0x80008000)
LANEWISE(clear_signs, u32, A(u32) & 0x7FFF7FFF)

/* One element's inputs, as exact doubles. */
typedef struct {
    const AluLane *lane;
    double a, b, c;
} Element;

static uint64_t for_each_element(const AluLane *lane, double (*operation)(Element)) {
    const AluType *type = lane->mode->types[0], *const *inputs = lane->mode->input_types;
    uint64_t result = 0;
    for (int i = 0; i < type->elements; i++) {
        Element element = {lane, alu_float_input(lane, inputs[0], lane->a, i), 0, 0};
        if (lane->input_count > 1)
            element.b = alu_float_input(lane, inputs[1], lane->b, i);
        if (lane->input_count > 2)
            element.c = alu_float_input(lane, inputs[2], lane->c, i);
        result |= alu_float_result(lane, type, operation(element), i);
    }
    return result;
}

/* Defines a lane's function from an expression of the element `x`. */
#define ELEMENTWISE(name, expression)                                                                        \
    static double name##_element(Element x) {                                                                \
        return (expression);                                                                                 \
    }                                                                                                        \
    static uint64_t name(AluLane *lane) {                                                                    \
        return for_each_element(lane, name##_element);                                                       \
    }

/* Terms that cancel give -0 when rounding down. */
static double sum(const AluLane *lane, double left, double right) {
    bool rounds_down = lane->mode->rounding == ROUND_DOWN;
    return rounds_down && left == -right && isfinite(left) && (signbit(left) || signbit(right))
               ? -0.0
               : sum_rounded_to_odd(left, right);
}

static double extreme_of_two(const AluLane *lane, double left, double right, bool wants_least) {
    if (isnan(left) || isnan(right))
        return has(lane, ALU_NAN) ? NAN : isnan(left) ? right : left;
    bool is_less = left < right || (left == right && signbit(left));
    return is_less == wants_least ? left : right;
}

static double extreme(Element x, bool wants_least) {
    bool signs_differ = !signbit(x.a) != !signbit(x.b);
    if (has(x.lane, ALU_ABS))
        x = (Element){x.lane, fabs(x.a), fabs(x.b), fabs(x.c)};
    double result = extreme_of_two(x.lane, x.a, x.b, wants_least);
    if (x.lane->input_count > 2)
        result = extreme_of_two(x.lane, result, x.c, wants_least);
    return has(x.lane, ALU_XORSIGN) && signs_differ ? -result : result;
}

ELEMENTWISE(add, sum(x.lane, x.a, x.b))
ELEMENTWISE(subtract, sum(x.lane, x.a, -x.b))
ELEMENTWISE(multiply, x.a *x.b)
ELEMENTWISE(fuse, sum(x.lane, x.a *x.b, x.c))
ELEMENTWISE(negate, -x.a)
ELEMENTWISE(absolute, fabs(x.a))
ELEMENTWISE(minimum, extreme(x, true))
ELEMENTWISE(maximum, extreme(x, false))
ELEMENTWISE(exponential, exp2(x.a))
ELEMENTWISE(hyperbolic_tangent, tanh(x.a))

#define F16 "f16|f16x2"
#define BF16 "bf16|bf16x2"
#define ROUNDING "rn|rz|rm|rp"

// clang-format off
#define PLAIN_HALVES(opcode, rounding, operands, cost, name) \
    {opcode, rounding "f16", operands, cost, WARP(name##_f16)}, \
    {opcode, rounding "f16x2", operands, cost, WARP(name##_f16x2)}, \
    {opcode, rounding "bf16", operands, cost, WARP(name##_bf16)}, \
    {opcode, rounding "bf16x2", operands, cost, WARP(name##_bf16x2)}

#define EXTREMES(opcode, function) \
    {opcode, "ftz? NaN? " F16, "T = T T", COST_ONE_FLOP, LANE(function)}, \
    {opcode, "ftz? NaN? xorsign abs f32|" F16, "T = T T", COST_ONE_FLOP, LANE(function)}, \
    {opcode, "NaN? " BF16, "T = T T", COST_ONE_FLOP, LANE(function)}, \
    {opcode, "NaN? xorsign abs " BF16, "T = T T", COST_ONE_FLOP, LANE(function)}, \
    {opcode, "ftz? NaN? abs? f32", "T = T T T", COST_TWO_FLOPS, LANE(function), .target = "sm_120a"}
// clang-format on

const AluForm alu_half_forms[] = {
    PLAIN_HALVES("add", "rn? ", "T = T T", COST_ONE_FLOP, add),
    PLAIN_HALVES("sub", "rn? ", "T = T T", COST_ONE_FLOP, subtract),
    PLAIN_HALVES("mul", "rn? ", "T = T T", COST_ONE_FLOP, multiply),
    PLAIN_HALVES("fma", "rn ", "T = T T T", COST_TWO_FLOPS, fuse),
    PLAIN_HALVES("min", "", "T = T T", COST_ONE_FLOP, minimum),
    PLAIN_HALVES("max", "", "T = T T", COST_ONE_FLOP, maximum),
    {"neg", F16 "|" BF16, "T = T", COST_PLAIN, WARP(flip_signs)},
    {"abs", F16 "|" BF16, "T = T", COST_PLAIN, WARP(clear_signs)},
    {"add", "rn? ftz? sat? " F16, "T = T T", COST_ONE_FLOP, LANE(add)},
    {"sub", "rn? ftz? sat? " F16, "T = T T", COST_ONE_FLOP, LANE(subtract)},
    {"mul", "rn? ftz? sat? " F16, "T = T T", COST_ONE_FLOP, LANE(multiply)},
    {"fma", "rn ftz? sat|relu? " F16, "T = T T T", COST_TWO_FLOPS, LANE(fuse)},
    {"fma", "rn relu " BF16, "T = T T T", COST_TWO_FLOPS, LANE(fuse)},
    {"neg", "ftz " F16, "T = T", COST_PLAIN, LANE(negate)},
    {"abs", "ftz " F16, "T = T", COST_PLAIN, LANE(absolute)},
    EXTREMES("min", minimum),
    EXTREMES("max", maximum),
    {"ex2", "approx " F16, "T = T", COST_SPECIAL, LANE(exponential)},
    {"ex2", "approx ftz " BF16, "T = T", COST_SPECIAL, LANE(exponential)},
    {"tanh", "approx " F16 "|" BF16, "T = T", COST_SPECIAL, LANE(hyperbolic_tangent)},

    {"add", ROUNDING "? ftz? f32x2", "T = T T", COST_ONE_FLOP, LANE(add), .target = "sm_120a"},
    {"sub", ROUNDING "? ftz? f32x2", "T = T T", COST_ONE_FLOP, LANE(subtract), .target = "sm_120a"},
    {"mul", ROUNDING "? ftz? f32x2", "T = T T", COST_ONE_FLOP, LANE(multiply), .target = "sm_120a"},
    {"fma", ROUNDING " ftz? f32x2", "T = T T T", COST_TWO_FLOPS, LANE(fuse), .target = "sm_120a"},
    {"add", ROUNDING "? sat? f32 f16|bf16", "T = S T", COST_ONE_FLOP, LANE(add), .target = "sm_120a"},
    {"sub", ROUNDING "? sat? f32 f16|bf16", "T = S T", COST_ONE_FLOP, LANE(subtract), .target = "sm_120a"},
    {"fma", ROUNDING " sat? f32 f16|bf16", "T = S S T", COST_TWO_FLOPS, LANE(fuse), .target = "sm_120a"},
    {0},
};
