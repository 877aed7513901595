/* The operands of a probe. A change here makes the recorded answers stale. */
#include "tests/differential/probe.h"

#include "base/random.h"

enum {
    EDGE_COUNT = 24,
    SEED = 2718
};

static uint64_t mask_of(int bits) {
    return UINT64_MAX >> (64 - bits);
}

static uint64_t integer_edge(int bits, size_t index) {
    uint64_t top = 1ULL << (bits - 1);
    const uint64_t edges[EDGE_COUNT] = {
        0,   1,   2,      3,         7,     8,     16,  24,      31,      32,         33,         64,
        255, 256, 0x8000, 0x1000001, -1ULL, -2ULL, top, top - 1, top + 1, 0x7FFFFFFF, 0x80000000, -129ULL,
    };
    return edges[index];
}

static uint64_t random_integer(int bits, uint64_t *state) {
    uint64_t value = random_next(state), choice = random_next(state);
    uint64_t shortened = (value & mask_of(bits)) >> (choice >> 8) % (uint64_t)bits;
    switch (choice % 5) {
    case 0:
        return value % 70;
    case 1:
        return shortened;
    case 2:
        return -shortened;
    default:
        return value;
    }
}

static int format_bits(const FloatFormat *format) {
    return (format->codes != FLOAT_POWERS_OF_TWO) + format->exponent_bits + format->mantissa_bits;
}

/* The number 2^exponent, from the format's fields alone, so that it does not depend on the code under test.
 */
static uint64_t power_code(const FloatFormat *format, int exponent) {
    int field = exponent + (1 << (format->exponent_bits - 1)) - 1, most = (1 << format->exponent_bits) - 2;
    return (uint64_t)(field < 0 ? 0 : field > most ? most : field) << format->mantissa_bits;
}

static uint64_t float_edge(const FloatFormat *format, size_t index) {
    uint64_t sign = 1ULL << (format_bits(format) - 1), normal = 1ULL << format->mantissa_bits;
    uint64_t infinity = sign - normal, one = power_code(format, 0), half = one - normal;
    const uint64_t edges[EDGE_COUNT] = {
        0,
        sign,
        1,
        sign | 1,
        normal - 1,
        normal,
        sign | normal,
        half,
        sign | half,
        one - 1,
        one,
        sign | one,
        one + 1,
        one + normal / 2,
        sign | (one + normal + normal / 4),
        power_code(format, 31),
        sign | power_code(format, 31),
        infinity - 1,
        sign | (infinity - 1),
        infinity,
        sign | infinity,
        sign - 1,
        sign | (sign - 1),
        infinity + 1,
    };
    return edges[index];
}

/* Any bits, or an exponent near a limit of some type. Short mantissas make ties. */
static uint64_t random_float(const FloatFormat *format, uint64_t *state) {
    static const struct {
        int least, count;
    } ranges[] = {{-2, 5}, {-2, 5}, {-12, 24}, {-27, 45}, {5, 62}, {-152, 30}, {120, 10}};
    uint64_t bits = random_next(state), choice = random_next(state), range = choice % (COUNT_OF(ranges) + 1);
    if (range == COUNT_OF(ranges) || format_bits(format) <= 8)
        return bits;
    int exponent = ranges[range].least + (int)((choice >> 8) % (uint64_t)ranges[range].count);
    int zeros = choice >> 40 & 1 ? (int)((choice >> 48) % (uint64_t)format->mantissa_bits) : 0;
    uint64_t mantissa = (bits & mask_of(format->mantissa_bits)) >> zeros << zeros;
    return bits >> 63 << (format_bits(format) - 1) | power_code(format, exponent) | mantissa;
}

static uint64_t matrix_element(const FloatFormat *format, OperandStyle style, uint64_t *state) {
    uint64_t bits = random_next(state), one = power_code(format, 0), normal = 1ULL << format->mantissa_bits;
    const uint64_t wholes[] = {0, one, one + normal, one + normal + normal / 2};
    if (style == OPERANDS_NEAR_ONE)
        return one - normal + bits % (2 * normal);
    return bits >> 63 << (format_bits(format) - 1) | wholes[bits % COUNT_OF(wholes)];
}

/* The first two operands run through every pair of edges. Any other is an edge half of those times. */
static size_t edge_index(const Probe *probe, size_t slot, size_t index, uint64_t *state) {
    size_t edge_cases = probe->input_count == 1 ? EDGE_COUNT : EDGE_COUNT * EDGE_COUNT;
    if (index >= edge_cases || probe->cases < edge_cases)
        return EDGE_COUNT;
    if (slot < 2)
        return (slot == 0 ? index : index / EDGE_COUNT) % EDGE_COUNT;
    return random_next(state) % (2 * EDGE_COUNT);
}

static uint64_t operand(const Probe *probe, size_t slot, size_t index, uint64_t *state) {
    const AluType *type = &probe->inputs[slot];
    if (type->bits == 1)
        return random_next(state) & 1;
    int bits = type->bits / type->elements;
    size_t edge = edge_index(probe, slot, index, state);
    uint64_t value = type->bits < 32 ? random_next(state) << type->bits : 0;
    for (int element = 0; element < type->elements; element++) {
        size_t own_edge = (edge + (size_t)element * (5 + 2 * slot)) % EDGE_COUNT;
        uint64_t part;
        if (type->format == NULL)
            part = edge < EDGE_COUNT ? integer_edge(bits, own_edge) : random_integer(bits, state);
        else if (probe->style != OPERANDS_EDGES)
            part = matrix_element(type->format, probe->style, state);
        else
            part = edge < EDGE_COUNT ? float_edge(type->format, own_edge) : random_float(type->format, state);
        part &= mask_of(type->format ? format_bits(type->format) : bits);
        /* A 4-bit float with a byte to itself lies in the middle. */
        value |= part << (element * bits + (type->format == &FLOAT_E2M1 && bits == 8 ? 2 : 0));
    }
    return value;
}

uint64_t *probe_operands(Arena *arena, const Probe *probe) {
    uint64_t *operands = ARENA_ARRAY(arena, uint64_t, probe->input_count * probe->cases);
    uint64_t state = SEED;
    for (size_t slot = 0; slot < probe->input_count; slot++)
        for (size_t index = 0; index < probe->cases; index++)
            operands[slot * probe->cases + index] = operand(probe, slot, index, &state);
    return operands;
}
