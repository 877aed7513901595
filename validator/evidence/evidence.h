/* What the judge saw of a candidate. A verdict is a function of this, of the findings and of the policy.
 *
 * Nothing counts as fine because no error was found: each Check says how far one kind of fault was looked
 * for. All of it crosses between processes through the strict tables below, under the names of a result. */
#pragma once

#include "base/codec.h"
#include "kernels/harness/arithmetic.h"
#include "validator/simt/simt.h"

typedef enum {
    EXTENT_NONE,
    EXTENT_SAMPLED,
    EXTENT_FULL,
} Extent;

typedef struct {
    Extent extent;
    const char *why;
} Check;

typedef struct {
    Check values, hazards, scores, timing;
} Checks;

typedef struct {
    NamedNumbers sizes;
    const char *pattern, *engine;
    bool passed;
    double credit; /* From 0 to 1. */
    double max_relative_error;
} CaseRecord;

typedef struct {
    SimtCounters counters;
    bool complete;  /* Whether the sampled blocks ran to their end. */
    double share;   /* Of the grid, that they stand for. The other blocks return at once. */
    double repeats; /* Later launches of the same kernel, in units of this one's grid. */
} LaunchCounters;

typedef struct {
    const char *kernel, *symbol;
    uint32_t grid[3], block[3], shared_bytes;
    int line;
    LaunchCounters *counters; /* NULL when none of its blocks was sampled. */
} LaunchRecord;

/* What all the blocks of a call took, in warp instructions. Zeros when that is not known. */
typedef struct {
    double steps;
    double serial_steps; /* Those of each launch's longest block. */
    double sleep_ns;     /* Of each launch's sleepiest block, for each of its warps. */
} StepTally;

/* The launches of one call. */
typedef struct {
    LaunchRecord *items;
    size_t count;
    uint64_t total;
    uint64_t unlisted; /* Those that no listed launch stands for. */
    uint64_t waits;    /* How often the host waited for a result. */
    StepTally tally;
} Launches;

/* The least that a candidate's kernels must do at some sizes. */
typedef struct {
    double flops, input_bytes, output_bytes;
    bool tensor_cores;     /* Whether its precision lets it gain from them. */
    Arithmetic arithmetic; /* On tensor cores, if it uses them. */
} Workload;

static inline double workload_bytes(const Workload *work) {
    return work->input_bytes + work->output_bytes;
}

typedef struct {
    double median_ms, min_ms, max_ms, cv_percent;
    int runs;
    double *samples_ms;
    size_t sample_count;
    double tflops, gb_per_s, roofline_ms, roofline_fraction, baseline_ms, speedup;
    const char *mode;
    bool noisy, throttled, rankable;
    double own_kernel_share, outside_ms;
    NamedNumbers sizes;
} Benchmark;

typedef struct {
    CaseRecord *cases;
    size_t case_count;
    int planned;           /* Cases that were to be run in full. */
    int sampled;           /* Cases of which only some blocks ran. */
    const char *unchecked; /* The sizes of a large case whose values could not be decided, or NULL. */
    Launches launches;     /* At the timed size. */
    Workload *work;
    double replaced_share; /* NaN when no call ran to its end. */
    double gpu_ms;         /* Of all the candidate's work on the card. */
    Benchmark *benchmark;
    double benchmark_ms; /* How long that stage took, or NaN. */
    /* For a program: the module whose host code met a gap, or -1; and whether its process ended. */
    int unserved_module;
    bool has_ended;
    bool was_crowded; /* As in Testbed. */
} Evidence;

extern const Field check_list_fields[], case_fields[], launch_fields[], workload_fields[], benchmark_fields[],
    evidence_fields[];

/* Ends with NULL. */
extern const char *const arithmetic_names[];

/* The kind at whose rate the work can be done. */
Arithmetic workload_arithmetic(const Workload *work);

/* Nothing seen yet. */
Evidence evidence_none(void);

int evidence_passed(const Evidence *evidence);

/* Whether there were cases to run in full, and each of them passed. */
bool evidence_is_complete(const Evidence *evidence);

/* The product of a grid or a block. */
double extent_volume(const uint32_t extent[3]);
