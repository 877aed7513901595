/* The counts of one group of candidates, and the rates that follow from them. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "validator/verdict/findings.h"

enum {
    TALLY_MOST_THRESHOLDS = 8,
    TALLY_MOST_CODES = 128,
    TALLY_STAGE_STATUSES = 4
};

typedef enum {
    STANDING_GOLD,
    STANDING_REPAIR,
    STANDING_REJECT,
    STANDING_UNVERIFIED,
    STANDING_QUEUED,
    STANDING_ERROR,
    STANDING_CANCELLED,
    STANDING_COUNT,
} Standing;

/* The values of k for pass@k, and of p for fast_p. */
typedef struct {
    double k[TALLY_MOST_THRESHOLDS], p[TALLY_MOST_THRESHOLDS];
    size_t k_count, p_count;
} Thresholds;

/* Finding codes and unverified reasons go by their index in such a list. */
typedef struct {
    const char *names[TALLY_MOST_CODES];
    size_t count;
} CodeList;

/* A row of `outcomes`, made ready for counting. */
typedef struct {
    Standing standing;
    bool is_correct;
    int stages[STAGE_COUNT]; /* This and `reason` are -1 for none. */
    int reason;
    uint8_t *findings;
    size_t finding_count;
} Outcome;

typedef struct {
    uint32_t standings[STANDING_COUNT], stages[STAGE_COUNT][TALLY_STAGE_STATUSES];
    uint32_t findings[TALLY_MOST_CODES], reasons[TALLY_MOST_CODES];
    uint32_t correct, repaired, scored, timed, faster[TALLY_MOST_THRESHOLDS];
    double score_sum;
    uint32_t problems[TALLY_MOST_THRESHOLDS];
    double pass_sums[TALLY_MOST_THRESHOLDS];
} Tally;

/* From a tier, or the status of a candidate without one. */
Standing standing_of(const char *name);
int stage_status_index(const char *name);

/* `score` and `speedup` may be NaN. */
void tally_add(Tally *tally, const Thresholds *thresholds, const Outcome *outcome, int64_t round,
               double score, double speedup);
/* Adds all that tally_add counted in `part`. */
void tally_merge(Tally *whole, const Tally *part);
void tally_add_problem(Tally *tally, const Thresholds *thresholds, uint32_t samples, uint32_t correct);

/* The Tally of schema/openapi.json. */
json_t *tally_json(const Tally *tally, const Thresholds *thresholds, const CodeList *findings,
                   const CodeList *reasons);
