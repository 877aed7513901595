/* A probe is a small kernel around one instruction form. Each of its threads reads one case of operands and
 * writes the results, so that the same probe can run on a card and in the interpreter. Operands and results
 * are arrays of [slot][case], with 64 bits for each. */
#pragma once

#include "base/buffer.h"
#include "validator/simt/alu/forms.h"

enum {
    PROBE_MOST_CASES = 1024,
    PROBE_MIXES = 16,
    PROBE_MOST_SLOTS = ALU_MOST_INPUTS,
};

typedef enum {
    OPERANDS_EDGES,       /* Every pair of edge values, then seeded ones of every size. */
    OPERANDS_SMALL_WHOLE, /* So that a matrix product is exact in any order. */
    OPERANDS_NEAR_ONE,    /* So that its rounding error is small beside the result. */
    OPERANDS_MIXED,       /* Each warp has its own range of sizes, so that every rule of rounding shows. */
} OperandStyle;

typedef struct {
    const char *name;
    const char *mnemonic;
    const char *target; /* NULL when sm_90a has it. */
    const char *body;   /* PTX that computes out0... from in0... */
    bool is_from_table;
    size_t cases;
    OperandStyle style;
    AluType inputs[PROBE_MOST_SLOTS], outputs[PROBE_MOST_SLOTS];
    size_t input_count, output_count;
    size_t first_c, metadata; /* Inputs of a matrix product; the latter is 0 unless it is sparse. */
} Probe;

typedef struct {
    Text skeleton;
    Probe **items;
    size_t count;
} Probes;

/* One for each form of the instruction table, then those of FOLDER/probes.ptx. */
bool probes_load(Arena *arena, const char *folder, Probes *probes, Error *error);

/* Keeps those whose names contain `word`. */
void probes_select(Probes *probes, const char *word);

/* A module whose kernels are named probe0, probe1 and so on. Each takes the addresses of its operands and of
 * its zeroed results, and runs in blocks of one warp. */
Text probes_module(Arena *arena, const Probes *probes, Probe *const *chosen, size_t count,
                   const char *target);

/* The same on every machine. */
uint64_t *probe_operands(Arena *arena, const Probe *probe);

static inline size_t probe_result_count(const Probe *probe) {
    return probe->output_count * probe->cases;
}

const uint64_t *probe_interpret(Arena *arena, const Probes *probes, Probe *probe, Error *error);
