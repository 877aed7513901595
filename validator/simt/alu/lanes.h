/* Macros that make a function of a whole warp from an expression for one lane. Include this first: it sets
 * the options under which the compiler vectorises their loops. */
#pragma once

#if !defined(__clang__) && !defined(KASSAY_SANITIZE)
#pragma GCC optimize("O3", "no-trapping-math", "no-math-errno", "fp-contract=off",                           \
                     "no-tree-loop-distribute-patterns", "no-stack-protector")
#endif

#include "validator/simt/alu/forms.h"

#define WARP_PARAMETERS                                                                                      \
    const AluOp *op __attribute__((unused)), Row *const *outputs, const Row *const *inputs,                  \
        int lanes __attribute__((unused))

/* Starts the definition of a function of a warp. On x86-64 its body is compiled twice, since the baseline has
 * neither wide vectors nor a fused multiply-add. WARP(name) names it in a row of the table. */
#ifdef __x86_64__
#define AVX2_VERSION(name)                                                                                   \
    __attribute__((target("avx2,fma"))) static void name##_avx2(WARP_PARAMETERS) {                           \
        name(op, outputs, inputs, lanes);                                                                    \
    }
#define WARP(name) .portable = name##_portable, .avx2 = name##_avx2
#else
#define AVX2_VERSION(name)
#define WARP(name) .portable = name##_portable
#endif

#define WARP_FUNCTION(name)                                                                                  \
    LANE_INLINE void name(WARP_PARAMETERS);                                                                  \
    static void name##_portable(WARP_PARAMETERS) {                                                           \
        name(op, outputs, inputs, lanes);                                                                    \
    }                                                                                                        \
    AVX2_VERSION(name)                                                                                       \
    LANE_INLINE void name(WARP_PARAMETERS)

#define LANE(name) .lane = (name)

#define EACH_LANE for (int lane = 0; lane < WARP_LANES; lane++)

/* This lane's inputs, as a member of Row. */
#define A(member) (inputs[0]->member[lane])
#define B(member) (inputs[1]->member[lane])
#define C(member) (inputs[2]->member[lane])
#define D(member) (inputs[3]->member[lane])

/* The result goes through a row of its own, which tells the compiler that it overlaps no input. */
#define LANEWISE(name, member, expression)                                                                   \
    WARP_FUNCTION(name) {                                                                                    \
        Row result;                                                                                          \
        EACH_LANE {                                                                                          \
            result.member[lane] = (expression);                                                              \
        }                                                                                                    \
        Row *output = outputs[0];                                                                            \
        EACH_LANE {                                                                                          \
            output->member[lane] = result.member[lane];                                                      \
        }                                                                                                    \
    }

/* For what does not vectorise: it computes only the lanes that are asked for. */
#define LANE_BY_LANE(name, member, expression)                                                               \
    WARP_FUNCTION(name) {                                                                                    \
        for (int lane = 0; lane < lanes; lane++)                                                             \
            outputs[0]->member[lane] = (expression);                                                         \
    }

#define LANE_BITS_FROM(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)

/* A table, because the baseline's vectors cannot shift each lane by its own count. */
static const uint32_t LANE_BIT[WARP_LANES] = {
    LANE_BITS_FROM(0),  LANE_BITS_FROM(4),  LANE_BITS_FROM(8),  LANE_BITS_FROM(12),
    LANE_BITS_FROM(16), LANE_BITS_FROM(20), LANE_BITS_FROM(24), LANE_BITS_FROM(28),
};

LANE_INLINE const AluMode *mode_of(const AluOp *op) {
    return op->detail;
}

LANE_INLINE uint32_t predicate_input(const AluOp *op, const Row *const *inputs, int index) {
    return inputs[index]->predicate ^ mode_of(op)->negations[index];
}

LANE_INLINE bool has(const AluLane *lane, uint32_t flag) {
    return (lane->mode->flags & flag) != 0;
}

LANE_INLINE uint64_t low_bits(uint64_t value, uint64_t count) {
    return count >= 64 ? value : value & ((1ULL << count) - 1);
}

/* The low `count` bits, 1 to 64 of them, extended to 64. */
LANE_INLINE uint64_t extend(uint64_t value, int count, bool is_signed) {
    int unused = 64 - count;
    return is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) : value << unused >> unused;
}

LANE_INLINE int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

/* A NaN loses to a number. Equal values differ at most in the sign of zero, and -0 is the lesser. */
LANE_INLINE float lesser_f32(float left, float right) {
    uint32_t a = bits_of_float(left), b = bits_of_float(right);
    return float_of_bits(choose(left == right, a | b, choose(isnan(right), a, choose(left < right, a, b))));
}

LANE_INLINE float greater_f32(float left, float right) {
    return -lesser_f32(-left, -right);
}

/* What .sat does to a float: NaN and -0 become +0. */
LANE_INLINE double clamp_to_unit(double value) {
    return value > 0 ? (value < 1 ? value : 1) : 0;
}

/* An element of a float operand. It is flushed under .ftz, as a result is by float_result. */
double alu_float_input(const AluLane *lane, const AluType *type, uint64_t bits, int element);

/* Rounds, applies the modifiers, and moves the bits to their element's place. */
uint64_t alu_float_result(const AluLane *lane, const AluType *type, double value, int element);
