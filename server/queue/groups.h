/* A group is the samples that trainers send for one problem. A trainer learns from the differences within a
 * group, and those are false when the problem is broken: a response that does not compile would earn more
 * than one that gets as far as the faulty reference. Most trainers send each sample in a request of its own,
 * so what the samples have shown of their problem is kept here, in memory. Any thread may use it.
 *
 * A problem is broken when no sample was ever correct, and either one could not be judged, or one met a fault
 * of the service and none was ever run. */
#pragma once

#include <jansson.h>

#include "base/hash.h"

typedef struct Groups Groups;

/* What one sample shows of its problem. */
typedef enum {
    SAMPLE_SHOWS_NOTHING, /* It failed before it was run, or is not finished. */
    SAMPLE_RAN,
    SAMPLE_CORRECT,
    SAMPLE_UNJUDGED,
    SAMPLE_FAULT,
    SAMPLE_OUTCOME_COUNT,
} SampleOutcome;

Groups *groups_new(void);
void groups_free(Groups *groups);

/* Equal for the records that pose one problem. */
Sha256 group_key(const json_t *record);

/* A sample is in flight from the one call to the other. */
void groups_begin(Groups *groups, const Sha256 *key);
void groups_end(Groups *groups, const Sha256 *key, SampleOutcome outcome);

/* While the group's samples in flight could change the answer, this waits for them, until `deadline_ms`. The
 * caller must have none in flight itself. */
bool groups_is_broken(Groups *groups, const Sha256 *key, double deadline_ms);
