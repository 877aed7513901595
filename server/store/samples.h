/* The samples of each problem in each group, which pass@k needs. They are listed as they come and sorted by
 * problem at the end, which takes 16 bytes each however many groups there are. */
#pragma once

#include "server/store/tally.h"

typedef struct {
    uint32_t problem; /* A row of `problems`. */
    uint32_t group : 31, is_correct : 1;
} Sample;

/* Zeroed, it is empty. */
typedef struct {
    Sample *items;
    size_t count, capacity;
} Samples;

void samples_add(Samples *samples, Sample sample);

/* Adds each problem to the tally of every group that has it, and once to `overall`, with its samples from all
 * groups. Leaves the list empty. */
void samples_finish(Samples *samples, const Thresholds *thresholds, Tally *const *groups, size_t group_count,
                    Tally *overall);
