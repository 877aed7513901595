/* When two results count as the same. They are bit-equal, except that all NaNs of a float type are one, and
 * that an approximate instruction or a product of fp8 has its error. */
#include "tests/differential/answers.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SAMPLED_RESULTS = 64, /* Of an approximate probe, in a digest. */
    SHOWN_CASES = 3,
};

typedef struct {
    const char *start, *part; /* Of the mnemonic. */
    double relative, absolute;
} Tolerance;

/* The PTX ISA's error for the card, plus the interpreter's own rounding. The first row that fits applies. */
static const Tolerance approximations[] = {
    {"div.approx", "", 0x1.4p-22, 0},    {"div.full", "", 0x1.4p-22, 0},
    {"rcp.approx", "f64", 0x1p-19, 0},   {"rcp.approx", "", 0x1.8p-23, 0},
    {"sqrt.approx", "", 0x1.8p-23, 0},   {"rsqrt.approx", "ftz.f64", 0x1p-19, 0},
    {"rsqrt.approx", "f64", 0x1p-51, 0}, {"rsqrt.approx", "", 0x1p-22, 0},
    {"ex2.approx", "bf16", 0x1p-7, 0},   {"ex2.approx", "f16", 0x1.2p-10, 0},
    {"ex2.approx", "", 0x1.4p-22, 0},    {"lg2.approx", "", 0x1p-22, 0x1p-22},
    {"sin.approx", "", 0, 0x1.7p-21},    {"cos.approx", "", 0, 0x1.7p-21},
    {"tanh.approx", "bf16", 0, 0x1p-8},  {"tanh.approx", "f16", 0, 0x1.1p-11},
    {"tanh.approx", "", 0x1p-11, 0},
};

/* For products of fp8, which Hopper rounds otherwise than SM12x. */
static const Tolerance f32_product = {.relative = 0x1p-21}, f16_product = {.relative = 0x1p-9};

static const Tolerance *tolerance_of(const Probe *probe) {
    const FloatFormat *format = probe->outputs[0].format;
    if (probe->style == OPERANDS_NEAR_ONE && format != &FLOAT_F64)
        return format == &FLOAT_F16 ? &f16_product : &f32_product;
    for (const Tolerance *row = approximations; row < approximations + COUNT_OF(approximations); row++)
        if (text_starts_with(text_of(probe->mnemonic), row->start) && strstr(probe->mnemonic, row->part))
            return row;
    return NULL;
}

/* The result with every NaN element made the same. */
static uint64_t canonical(const Probe *probe, size_t index, uint64_t result) {
    const AluType *type = &probe->outputs[index / probe->cases];
    int bits = type->bits / type->elements;
    for (int shift = 0; type->format && shift < type->bits; shift += bits)
        if (isnan(float_decode(type->format, result >> shift)))
            result |= UINT64_MAX >> (64 - bits) << shift;
    return result;
}

static bool agree(const Probe *probe, const Tolerance *tolerance, size_t index, uint64_t card,
                  uint64_t ours) {
    if (card == ours || canonical(probe, index, card) == canonical(probe, index, ours))
        return true;
    const AluType *type = &probe->outputs[index / probe->cases];
    for (int shift = 0; tolerance && shift < type->bits; shift += type->bits / type->elements) {
        double expected = float_decode(type->format, card >> shift),
               found = float_decode(type->format, ours >> shift);
        double subnormal_step = float_decode(type->format, 1);
        double allowed =
            tolerance->relative * fmin(fabs(expected), fabs(found)) + tolerance->absolute + subnormal_step;
        if (!(expected == found || (isnan(expected) && isnan(found)) || fabs(expected - found) <= allowed))
            return false;
    }
    return tolerance != NULL;
}

static void show_case(const Probe *probe, size_t index, uint64_t card, uint64_t ours) {
    SCOPED_ARENA(arena);
    const uint64_t *operands = probe_operands(&arena, probe);
    printf("  case %zu:", index % probe->cases);
    for (size_t slot = 0; slot < probe->input_count && slot < ALU_LANE_INPUTS; slot++)
        printf(" %" PRIx64, operands[slot * probe->cases + index % probe->cases] &
                                UINT64_MAX >> (64 - probe->inputs[slot].bits));
    printf(" gives out%zu = %" PRIx64 " on the card and %" PRIx64 " here\n", index / probe->cases, card,
           ours);
}

static const uint64_t *interpret(Arena *arena, const Probes *probes, Probe *probe) {
    Error error;
    const uint64_t *results = probe_interpret(arena, probes, probe, &error);
    if (results == NULL)
        printf("%s: %s\n", probe->name, error.message);
    return results;
}

/* Compares every `step`-th result with the card's next. */
static bool all_agree(const Probe *probe, const uint64_t *card, const uint64_t *ours, size_t step) {
    const Tolerance *tolerance = tolerance_of(probe);
    size_t differences = 0;
    for (size_t index = 0; index < probe_result_count(probe); index += step, card++) {
        if (agree(probe, tolerance, index, *card, ours[index]))
            continue;
        if (differences++ == 0)
            printf("%s differs\n", probe->name);
        if (differences <= SHOWN_CASES)
            show_case(probe, index, *card, ours[index]);
    }
    if (differences > SHOWN_CASES)
        printf("  and %zu more\n", differences - SHOWN_CASES);
    return differences == 0;
}

static void count_unanswered(Tally *tally, const Probe *probe) {
    if (probe->target) {
        tally->too_new++;
        return;
    }
    printf("%s has no answer from a card\n", probe->name);
    tally->unanswered++;
}

Tally answers_compare(const Probes *probes, const Answers *answers) {
    Tally tally = {0};
    for (size_t i = 0; i < probes->count; i++) {
        SCOPED_ARENA(arena);
        Probe *probe = probes->items[i];
        const uint64_t *ours = interpret(&arena, probes, probe), *card = answers->results[i];
        if (ours && card == NULL)
            count_unanswered(&tally, probe);
        else if (ours && all_agree(probe, card, ours, 1))
            tally.agreed++;
        else
            tally.failed++;
    }
    return tally;
}

static uint32_t hash_of(const Probe *probe, const uint64_t *results) {
    uint64_t hash = 0;
    for (size_t i = 0; i < probe_result_count(probe); i++) {
        hash = (hash + canonical(probe, i, results[i]) + 1) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    return (uint32_t)hash;
}

/* Odd, so that it does not keep to one lane or one edge value. */
static size_t sample_step(const Probe *probe) {
    size_t step = probe_result_count(probe) / SAMPLED_RESULTS;
    return probe->style == OPERANDS_NEAR_ONE ? 8 * step + 1 : step + 1;
}

void answers_print_digest(const Probes *probes, const Answers *answers, FILE *file) {
    fprintf(file, "# %s\n", answers->card);
    for (size_t i = 0; i < probes->count; i++) {
        const Probe *probe = probes->items[i];
        const uint64_t *results = answers->results[i];
        if (results == NULL)
            continue;
        fputs(probe->name, file);
        if (tolerance_of(probe) == NULL)
            fprintf(file, " %08" PRIx32, hash_of(probe, results));
        for (size_t j = 0; tolerance_of(probe) && j < probe_result_count(probe); j += sample_step(probe))
            fprintf(file, " %" PRIx64, results[j]);
        fputc('\n', file);
    }
}

static bool fits_digest(const Probe *probe, const char *numbers, const uint64_t *ours) {
    uint64_t card[SAMPLED_RESULTS + 1] = {0};
    char *end = (char *)numbers;
    for (size_t i = 0; i < COUNT_OF(card) && *end == ' '; i++)
        card[i] = strtoull(end, &end, 16);
    if (tolerance_of(probe))
        return all_agree(probe, card, ours, sample_step(probe));
    bool is_same = card[0] == hash_of(probe, ours);
    if (!is_same)
        printf("%s differs\n", probe->name);
    return is_same;
}

Tally answers_compare_digest(const Probes *probes, Text digest) {
    Tally tally = {0};
    size_t from = 0;
    for (size_t i = 0; i < probes->count; i++) {
        SCOPED_ARENA(arena);
        Probe *probe = probes->items[i];
        const char *key = arena_format(&arena, "\n%s ", probe->name);
        size_t at = text_find(digest, from, key);
        at = at < digest.size ? at : text_find(digest, 0, key);
        from = at < digest.size ? at : from;
        const uint64_t *ours = interpret(&arena, probes, probe);
        if (ours && at >= digest.size)
            count_unanswered(&tally, probe);
        else if (ours && fits_digest(probe, digest.data + at + strlen(key) - 1, ours))
            tally.agreed++;
        else
            tally.failed++;
    }
    return tally;
}
