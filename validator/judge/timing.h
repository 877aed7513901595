/* The arithmetic of a benchmark: when enough runs have been timed, and what they say. */
#pragma once

#include "validator/engine/testbed.h"

enum {
    WARM_UP_RUNS = 3,
    MOST_TIMED_RUNS = 48
};

typedef struct {
    double ms[MOST_TIMED_RUNS];
    size_t count;
    double clock_mhz; /* The lowest seen. */
    bool was_live, lacks_conversions;
    bool is_dear; /* The last run was very slow, with its checking. */
} Samples;

/* So slow that more than one warm-up and a few runs would only keep the card from others. */
bool timing_is_very_slow(double ms);

void timing_add(Samples *samples, const CallFacts *facts);

/* True once the median is stable, or the budget is spent. */
bool timing_is_enough(const Samples *samples);

double timing_median(const Samples *samples);
double timing_total(const Samples *samples);

typedef struct {
    Workload workload;
    Peaks peaks;
    /* A PyTorch problem may have arithmetic that algebra removes, or inputs of which it reads only a part. */
    bool has_shortcuts;
    double baseline_ms; /* 0 when there is none. */
} Yardsticks;

/* Leaves `sizes` empty. Adds a warning for a time that is noisy, throttled or impossible. */
Benchmark *timing_summary(Arena *arena, const Samples *samples, const Yardsticks *yardsticks,
                          Findings *findings);
