/* What a candidate's launches cost a model SM, from the counters of their sampled blocks. Costs are in cycles
 * of one SM, summed over the whole grid, so they do not depend on how many SMs share the work. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "validator/evidence/evidence.h"
#include "validator/task/target.h"

/* What any call costs, however small its sizes: about a microsecond of every SM. */
#define LAUNCH_CYCLES 4e5

typedef struct {
    const Target *target;
    Launches launches;
    const json_t *kernels;
    Workload work;
    double correction; /* What a whole run took, over what the samples promised. 0 leaves them as they are. */
} Profile;

typedef struct {
    double on_chip; /* L1, shared and local memory, which share one pipe. */
    double l2, dram;
    double issue, float64;
} Costs;

/* What a launch's counters are multiplied by, from its sample to its whole grid and its repeats. */
double launch_scale(const Profile *profile, const LaunchRecord *launch);

/* Sets the correction, where a whole run shows that the samples were far off. */
void profile_correct(Profile *profile);

/* A member of SimtCounters, summed over all launches at their scale. */
#define PROFILE_COUNTER(profile, member) profile_counter(profile, offsetof(SimtCounters, member))
double profile_counter(const Profile *profile, size_t offset);

/* Its blocks, less those that return at once. */
double launch_working_blocks(const LaunchRecord *launch);

/* A figure of the assembler's for a launch's kernel. */
double launch_resource(const Profile *profile, const LaunchRecord *launch, const char *name);

Costs launch_costs(const Profile *profile, const LaunchRecord *launch);
Costs profile_costs(const Profile *profile);

/* The SMs that the work can keep busy. Work that reuses its operands needs large tiles, so at small sizes it
 * is held to a card that is as small. Otherwise a kernel with no tiles would outrank one with good ones. */
double usable_sms(const Profile *profile);

/* Their share of LAUNCH_CYCLES. */
double launch_cycles(const Profile *profile);

/* The cycles that no kernel can avoid: the task's bytes at memory speed, or its arithmetic at full rate. */
double least_cycles(const Profile *profile);

/* From 0 for a task that only streams, to 1 for one whose arithmetic far outweighs its bytes. */
double compute_weight(const Profile *profile);
