/* The arithmetic of a benchmark: when enough runs have been timed, and what they say. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/judge/plan.h"

enum {
    WARM_UP_RUNS = 3,
    MOST_TIMED_RUNS = 48
};

typedef struct {
    double ms[MOST_TIMED_RUNS];
    size_t count;
    double clock_mhz; /* The lowest seen. */
    bool was_live, lacks_conversions;
} Samples;

/* So slow that more than one warm-up and a few runs would only keep the card from others. */
bool timing_is_very_slow(double ms);

void timing_add(Samples *samples, const CallFacts *facts);

/* True once the median is stable, or the budget is spent. */
bool timing_is_enough(const Samples *samples);

double timing_median(const Samples *samples);

typedef struct {
    Workload workload;
    Peaks peaks;
    bool uses_tensor_peak; /* Whether the task's roofline is the tensor cores'. */
    double baseline_ms;    /* 0 when there is none. */
} Yardsticks;

/* A result's `benchmark`, less its `sizes`. Adds a warning for a time that is noisy, throttled or impossible.
 */
json_t *timing_summary(const Samples *samples, const Yardsticks *yardsticks, Findings *findings);
