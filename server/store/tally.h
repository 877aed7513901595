/* The counts of one group of candidates, and the rates that follow from them. */
#pragma once

#include <jansson.h>

#include "server/store/outcome.h"

enum {
    TALLY_MOST_THRESHOLDS = 8
};

/* The point of the normal distribution that gives a 95% interval. */
#define Z_95 1.959963984540054

/* The values of k for pass@k, and of p for fast_p. */
typedef struct {
    double k[TALLY_MOST_THRESHOLDS], p[TALLY_MOST_THRESHOLDS];
    size_t k_count, p_count;
} Thresholds;

/* What a candidate has beside its outcome. The reals are NaN for none. */
typedef struct {
    int64_t round;
    double score, reward, speedup;
} Measures;

/* Decided results of round 0. */
typedef struct {
    uint32_t count, correct;
} Attempts;

/* Zeroed, it is empty. */
typedef struct {
    uint32_t standings[STANDING_COUNT], stages[STAGE_COUNT][STAGE_STATUS_COUNT];
    uint32_t correct, repaired, scored, rewarded, timed, faster[TALLY_MOST_THRESHOLDS];
    uint32_t provisional, provisionally_correct;
    double score_sum, reward_sum;
    uint32_t *codes; /* By their index in Codes. It grows as they are met. */
    size_t code_capacity;
    /* The rest comes from tally_add_problem. */
    Attempts attempts;
    uint32_t problems[TALLY_MOST_THRESHOLDS];
    double pass_sums[TALLY_MOST_THRESHOLDS];
} Tally;

void tally_add(Tally *tally, Arena *arena, const Thresholds *thresholds, const Outcome *outcome,
               const Measures *measures);
/* Adds all that tally_add counted in `part`. */
void tally_merge(Tally *whole, Arena *arena, const Tally *part);
void tally_add_problem(Tally *tally, const Thresholds *thresholds, Attempts attempts);

/* Each is NaN when there is nothing to take it from. `index` is that of a threshold. */
double tally_decided_share(const Tally *tally);
double tally_mean_reward(const Tally *tally);
double tally_pass_at_k(const Tally *tally, size_t index);
double tally_fast_p(const Tally *tally, const Thresholds *thresholds, size_t index);

/* Gives `object` the members of the Tally of schema/openapi.json. */
void tally_describe(json_t *object, const Tally *tally, const Thresholds *thresholds, const Codes *codes);
