/* Running a few blocks of a launch that is too large to interpret. For hazards and counters the choice of
 * blocks depends on the grid alone, so a kernel always gets the same counters. */
#pragma once

#include "validator/engine/testbed.h"

typedef struct {
    SimtProgram *program;
    SimtLaunch *launch; /* Its `after_sampling` is set when blocks are left out. */
    uint64_t *steps;
    Findings *findings;
} Sampling;

/* Each gives SIMT_OUT_OF_STEPS when a block was cut short, which is no fault. */
SimtStatus sample_for_hazards(const Sampling *sampling, LaunchCounters *counted);
SimtStatus sample_for_counters(const Sampling *sampling, LaunchCounters *counted);

typedef struct {
    SimtCounters counters; /* Of the blocks that ended. */
    uint64_t longest_steps;
    bool is_uneven;   /* A block other than the last took far more or fewer steps than the first. */
    bool has_dropped; /* A block began, and could not end without the others. */
} ValueSample;

/* Runs whole blocks: the first, which the scores count, the last, and some that follow from the secret. The
 * blocks that differ only in z run together, since they may share their outputs. It gives SIMT_OUT_OF_STEPS
 * for a launch that cannot be sampled so. */
SimtStatus sample_for_values(const Sampling *sampling, uint64_t secret, ValueSample *sample);

/* The bytes that the grid would store if each block were the busiest of a finished sample. Infinite where the
 * sample says too little. */
double most_stored(const SimtLaunch *launch, const SimtCounters *sample);

uint64_t launch_blocks(const SimtLaunch *launch);
uint64_t launch_warps_per_block(const SimtLaunch *launch);
