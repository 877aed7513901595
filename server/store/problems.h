/* How many samples each group has of each problem, and how many are correct, which is what pass@k needs. */
#pragma once

#include "server/store/tally.h"

enum {
    PROBLEMS_PENDING = 64
};

typedef struct {
    Tally *group;
    int64_t hash;
    uint32_t samples, correct;
} Problem;

/* Zeroed, it is empty. It is a hash table whose empty slots have no group. */
typedef struct {
    Problem *slots;
    size_t capacity, count;
    Problem pending[PROBLEMS_PENDING];
    size_t pending_count;
} Problems;

void problems_add(Problems *problems, Problem counts);

/* Adds each problem to its group's tally, and once to `overall`, with its samples from all groups. Leaves
 * the table empty. */
void problems_finish(Problems *problems, const Thresholds *thresholds, Tally *overall);
