/* With many groups the table is far larger than the processor's caches. So counts wait in a short list while
 * their slots are fetched. */
#include "server/store/problems.h"

#include <stdlib.h>

#include "base/memory.h"
#include "server/store/pair_hash.h"

enum {
    FIRST_CAPACITY = 4 * PROBLEMS_PENDING
};

static size_t home_of(const Problems *problems, const Problem *problem) {
    return pair_hash((uintptr_t)problem->group, (uint64_t)problem->hash) & (problems->capacity - 1);
}

static void count_in_slot(Problems *problems, const Problem *counts) {
    size_t at = home_of(problems, counts);
    Problem *slot = &problems->slots[at];
    while (slot->group && (slot->group != counts->group || slot->hash != counts->hash))
        slot = &problems->slots[++at & (problems->capacity - 1)];
    problems->count += slot->group == NULL;
    *slot = (Problem){counts->group, counts->hash, slot->samples + counts->samples,
                      slot->correct + counts->correct};
}

static void grow(Problems *problems) {
    Problem *old = problems->slots;
    size_t old_capacity = problems->capacity;
    problems->capacity = old_capacity ? 2 * old_capacity : FIRST_CAPACITY;
    problems->slots = memory_new(problems->capacity, sizeof *old);
    problems->count = 0;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].group)
            count_in_slot(problems, &old[i]);
    free(old);
}

static void count_pending(Problems *problems) {
    if (2 * problems->count >= problems->capacity)
        grow(problems);
    for (size_t i = 0; i < problems->pending_count; i++)
        __builtin_prefetch(&problems->slots[home_of(problems, &problems->pending[i])]);
    for (size_t i = 0; i < problems->pending_count; i++)
        count_in_slot(problems, &problems->pending[i]);
    problems->pending_count = 0;
}

void problems_add(Problems *problems, Problem counts) {
    problems->pending[problems->pending_count++] = counts;
    if (problems->pending_count == PROBLEMS_PENDING)
        count_pending(problems);
}

/* Empties the table into its groups' tallies, and into `pooled` as the group `pool` unless that is NULL. */
static void hand_out(Problems *problems, const Thresholds *thresholds, Problems *pooled, Tally *pool) {
    count_pending(problems);
    for (size_t i = 0; i < problems->capacity; i++) {
        const Problem *problem = &problems->slots[i];
        if (problem->group == NULL)
            continue;
        tally_add_problem(problem->group, thresholds, problem->samples, problem->correct);
        if (pooled)
            problems_add(pooled, (Problem){pool, problem->hash, problem->samples, problem->correct});
    }
    free(problems->slots);
    *problems = (Problems){0};
}

void problems_finish(Problems *problems, const Thresholds *thresholds, Tally *overall) {
    Problems pooled = {0};
    hand_out(problems, thresholds, &pooled, overall);
    hand_out(&pooled, thresholds, NULL, NULL);
}
