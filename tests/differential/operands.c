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

/* The values of one warp's product. */
typedef struct {
    int factors, c, spread; /* The least exponent of each, and how many there are. */
    int zeros;              /* In 16. */
    bool has_edges;
    bool is_full; /* All are positive and nearly the largest of their exponent, for the widest sum. */
} Mix;

static const Mix mixes[PROBE_MIXES] = {
    {-2, -2, .spread = 4},       {-8, -8, .spread = 16},         {-4, 6, .spread = 8},
    {-4, -20, .spread = 8},      {-17, -32, .spread = 6},        {-10, -18, .spread = 6},
    {-24, -30, 28, .zeros = 8},  {4, 12, .spread = 4},           {-54, -104, .spread = 8},
    {-76, -145, .spread = 14},   {-140, -140, 180, .zeros = 10}, {59, 124, .spread = 4},
    {-12, -24, 24, .zeros = 14}, {0, 0, 1, .zeros = 16},         {-2, -2, 4, .zeros = 2, .has_edges = true},
    {0, 0, 1, .is_full = true},
};

static uint64_t mixed_element(const FloatFormat *format, const Mix *mix, bool is_c, uint64_t *state) {
    uint64_t bits = random_next(state), choice = random_next(state), normal = 1ULL << format->mantissa_bits;
    uint64_t sign = bits >> 63 << (format_bits(format) - 1), mantissa = bits % normal;
    int exponent = (is_c ? mix->c : mix->factors) + (int)((choice >> 16) % (uint64_t)mix->spread);
    uint64_t power = power_code(format, exponent);
    if (mix->is_full)
        return power | (normal - 1 - mantissa / 64);
    if (mix->has_edges && choice % 256 >= 244)
        return float_edge(format, (choice >> 40) % EDGE_COUNT);
    if (choice % 16 < (uint64_t)mix->zeros)
        return sign;
    return sign | (power ? power | mantissa : mantissa >> (choice >> 40) % (uint64_t)format->mantissa_bits);
}

/* Eight choices of two cells in four. The two of a tf32 are its halves. */
static uint64_t sparse_metadata(const Probe *probe, uint64_t *state) {
    static const uint64_t choices[] = {0x4, 0xE, 0x8, 0x9, 0xC, 0xD, 0x1, 0x2, 0x3, 0x6, 0x7, 0xB};
    size_t count = strstr(probe->mnemonic, "tf32") ? 2 : strstr(probe->mnemonic, "ordered") ? 6 : 12;
    uint64_t word = 0;
    for (int i = 0; i < 8; i++)
        word = word << 4 | choices[random_next(state) % count];
    return word;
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
    if (slot != 0 && slot == probe->metadata)
        return sparse_metadata(probe, state);
    int bits = type->bits / type->elements;
    size_t edge = edge_index(probe, slot, index, state);
    uint64_t value = type->bits < 32 ? random_next(state) << type->bits : 0;
    for (int element = 0; element < type->elements; element++) {
        size_t own_edge = (edge + (size_t)element * (5 + 2 * slot)) % EDGE_COUNT;
        uint64_t part;
        if (type->format == NULL)
            part = edge < EDGE_COUNT ? integer_edge(bits, own_edge) : random_integer(bits, state);
        else if (probe->style == OPERANDS_MIXED)
            part = mixed_element(type->format, &mixes[index / WARP_LANES], slot >= probe->first_c, state);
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
