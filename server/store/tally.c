#include "server/store/tally.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

enum {
    FIRST_CODE_CAPACITY = 16
};

static void count_code(Tally *tally, Arena *arena, size_t code, uint32_t count) {
    if (code >= tally->code_capacity) {
        size_t capacity = code < FIRST_CODE_CAPACITY ? FIRST_CODE_CAPACITY : 2 * code;
        uint32_t *codes = ARENA_ARRAY(arena, uint32_t, capacity);
        if (tally->codes)
            memcpy(codes, tally->codes, tally->code_capacity * sizeof *codes);
        tally->codes = codes;
        tally->code_capacity = capacity;
    }
    tally->codes[code] += count;
}

void tally_add(Tally *tally, Arena *arena, const Thresholds *thresholds, const Outcome *outcome,
               const Measures *measures) {
    tally->standings[outcome->standing]++;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (outcome->stages[stage] >= 0)
            tally->stages[stage][outcome->stages[stage]]++;
    for (size_t i = 0; i < outcome->code_count; i++)
        count_code(tally, arena, outcome->codes[i], 1);
    if (outcome->standing < STANDING_UNVERIFIED && !isnan(measures->score)) {
        tally->scored++;
        tally->score_sum += measures->score;
    }
    if (!isnan(measures->reward)) {
        tally->rewarded++;
        tally->reward_sum += measures->reward;
    }
    tally->correct += outcome->is_correct;
    tally->repaired += outcome->is_correct && measures->round > 0;
    tally->provisional += outcome->is_provisional;
    tally->provisionally_correct += outcome->is_provisionally_correct;
    tally->timed += !isnan(measures->speedup);
    for (size_t i = 0; i < thresholds->p_count; i++)
        tally->faster[i] += measures->speedup > thresholds->p[i];
}

static void add_counts(uint32_t *whole, const uint32_t *part, size_t count) {
    for (size_t i = 0; i < count; i++)
        whole[i] += part[i];
}

void tally_merge(Tally *whole, Arena *arena, const Tally *part) {
    add_counts(whole->standings, part->standings, STANDING_COUNT);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        add_counts(whole->stages[stage], part->stages[stage], STAGE_STATUS_COUNT);
    for (size_t code = 0; code < part->code_capacity; code++)
        count_code(whole, arena, code, part->codes[code]);
    add_counts(whole->faster, part->faster, TALLY_MOST_THRESHOLDS);
    whole->correct += part->correct;
    whole->repaired += part->repaired;
    whole->provisional += part->provisional;
    whole->provisionally_correct += part->provisionally_correct;
    whole->scored += part->scored;
    whole->rewarded += part->rewarded;
    whole->timed += part->timed;
    whole->score_sum += part->score_sum;
    whole->reward_sum += part->reward_sum;
}

/* The chance that k of the attempts, drawn without replacement, include a correct one. */
static double pass_at(uint32_t k, Attempts attempts) {
    double all_wrong = 1;
    for (uint32_t i = 0; i < k && all_wrong > 0; i++)
        all_wrong *= (double)(attempts.count - attempts.correct - i) / (attempts.count - i);
    return 1 - all_wrong;
}

void tally_add_problem(Tally *tally, const Thresholds *thresholds, Attempts attempts) {
    tally->attempts.count += attempts.count;
    tally->attempts.correct += attempts.correct;
    for (size_t i = 0; i < thresholds->k_count; i++) {
        if (attempts.count >= thresholds->k[i]) {
            tally->problems[i]++;
            tally->pass_sums[i] += pass_at((uint32_t)thresholds->k[i], attempts);
        }
    }
}

/* So many successes in so many trials. Neither need be whole. */
typedef struct {
    double part, whole;
} Share;

static double value_of(Share share) {
    return share.whole > 0 ? share.part / share.whole : NAN;
}

static json_t *ratio(double part, double whole) {
    return json_from_double(value_of((Share){part, whole}));
}

/* Wilson's score interval, at 95%. A mean of figures from 0 to 1, such as rewards or problems' estimates,
 * varies no more than a coin does, so for those it is a cautious one. */
static json_t *interval(Share share) {
    const double z = Z_95, successes = share.part, trials = share.whole;
    if (!(trials > 0 && successes >= 0 && successes <= trials))
        return json_null();
    double centre = (successes + z * z / 2) / (trials + z * z);
    double reach = z * sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z);
    return json_pack("[ff]", successes == 0 ? 0 : centre - reach, successes == trials ? 1 : centre + reach);
}

static uint32_t decided_count(const Tally *tally) {
    return tally->standings[STANDING_GOLD] + tally->standings[STANDING_REPAIR] +
           tally->standings[STANDING_REJECT];
}

double tally_decided_share(const Tally *tally) {
    return value_of(
        (Share){decided_count(tally), decided_count(tally) + tally->standings[STANDING_UNVERIFIED]});
}

double tally_mean_reward(const Tally *tally) {
    return value_of((Share){tally->reward_sum, tally->rewarded});
}

double tally_pass_at_k(const Tally *tally, size_t index) {
    return value_of((Share){tally->pass_sums[index], tally->problems[index]});
}

/* Correct results without a time count as being fast as often as those with one. So where only some have a
 * time, the evidence is that share of the decided ones. */
static Share fast_share(const Tally *tally, const Thresholds *thresholds, size_t index) {
    double decided = decided_count(tally);
    if (thresholds->p[index] == 0 || tally->correct == 0)
        return (Share){tally->correct, decided};
    return (Share){tally->faster[index], decided * tally->timed / tally->correct};
}

double tally_fast_p(const Tally *tally, const Thresholds *thresholds, size_t index) {
    return value_of(fast_share(tally, thresholds, index));
}

static json_t *counts_json(const char *const *names, const uint32_t *counts, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, names[i], json_integer(counts[i]));
    return object;
}

static json_t *stages_json(const Tally *tally) {
    json_t *stages = json_object();
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        const uint32_t *counts = tally->stages[stage];
        json_t *report = counts_json(stage_status_names, counts, STAGE_STATUS_COUNT);
        json_object_set_new(report, "pass_rate", ratio(counts[0], counts[0] + counts[1]));
        json_object_set_new(stages, stage_name(stage), report);
    }
    return stages;
}

typedef struct {
    const Code *code;
    json_int_t count;
} CodeCount;

static int compare_commonest_first(const void *left_pointer, const void *right_pointer) {
    const CodeCount *left = left_pointer, *right = right_pointer;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return strcmp(left->code->name, right->code->name);
}

static void describe_codes(json_t *object, const Tally *tally, const Codes *codes) {
    CodeCount *counts = memory_new(codes->count + 1, sizeof *counts);
    size_t count = 0;
    for (size_t i = 0; i < codes->count && i < tally->code_capacity; i++)
        if (tally->codes[i] > 0)
            counts[count++] = (CodeCount){&codes->items[i], tally->codes[i]};
    qsort(counts, count, sizeof *counts, compare_commonest_first);
    json_t *reasons = json_object(), *findings = json_array();
    for (const CodeCount *each = counts; each < counts + count; each++) {
        if (each->code->is_reason)
            json_object_set_new(reasons, each->code->name, json_integer(each->count));
        else
            json_array_append_new(findings,
                                  json_pack("{ss sI}", "code", each->code->name, "count", each->count));
    }
    json_object_set_new(object, "unverified_reasons", reasons);
    json_object_set_new(object, "findings", findings);
    free(counts);
}

static void set_by_number(json_t *object, double number, json_t *value) {
    char key[32];
    snprintf(key, sizeof key, "%g", number);
    json_object_set_new(object, key, value);
}

static void describe_pass_at_k(json_t *object, const Tally *tally, const Thresholds *thresholds) {
    json_t *values = json_object(), *intervals = json_object(), *problems = json_object();
    for (size_t i = 0; i < thresholds->k_count; i++) {
        set_by_number(values, thresholds->k[i], json_from_double(tally_pass_at_k(tally, i)));
        set_by_number(intervals, thresholds->k[i],
                      interval((Share){tally->pass_sums[i], tally->problems[i]}));
        set_by_number(problems, thresholds->k[i], json_integer(tally->problems[i]));
    }
    json_object_set_new(object, "pass_at_k", values);
    json_object_set_new(object, "pass_at_k_intervals", intervals);
    json_object_set_new(object, "pass_at_k_problems", problems);
}

static void describe_fast_p(json_t *object, const Tally *tally, const Thresholds *thresholds) {
    json_t *values = json_object(), *intervals = json_object();
    for (size_t i = 0; i < thresholds->p_count; i++) {
        set_by_number(values, thresholds->p[i], json_from_double(tally_fast_p(tally, thresholds, i)));
        set_by_number(intervals, thresholds->p[i], interval(fast_share(tally, thresholds, i)));
    }
    json_object_set_new(object, "fast_p", values);
    json_object_set_new(object, "fast_p_intervals", intervals);
}

void tally_describe(json_t *object, const Tally *tally, const Thresholds *thresholds, const Codes *codes) {
    const uint32_t *counts = tally->standings;
    uint32_t decided = decided_count(tally), done = decided + counts[STANDING_UNVERIFIED];
    uint32_t total = done + counts[STANDING_QUEUED] + counts[STANDING_ERROR] + counts[STANDING_CANCELLED];
    const struct {
        const char *name;
        json_t *value;
    } members[] = {
        {"total", json_integer(total)},
        {"done", json_integer(done)},
        {"pending", json_integer(counts[STANDING_QUEUED])},
        {"errors", json_integer(counts[STANDING_ERROR])},
        {"cancelled", json_integer(counts[STANDING_CANCELLED])},
        {"tiers", counts_json(standing_names, counts, STANDING_UNVERIFIED + 1)},
        {"decided", json_integer(decided)},
        {"correct", json_integer(tally->correct)},
        {"repaired", json_integer(tally->repaired)},
        {"provisional", json_integer(tally->provisional)},
        {"provisional_correct", json_integer(tally->provisionally_correct)},
        {"timed", json_integer(tally->timed)},
        {"decided_share", json_from_double(tally_decided_share(tally))},
        {"pass_rate", ratio(tally->correct, decided)},
        {"pass_rate_interval", interval((Share){tally->correct, decided})},
        {"gold_rate", ratio(counts[STANDING_GOLD], decided)},
        {"mean_score", ratio(tally->score_sum, tally->scored)},
        {"mean_reward", json_from_double(tally_mean_reward(tally))},
        {"mean_reward_interval", interval((Share){tally->reward_sum, tally->rewarded})},
        {"stages", stages_json(tally)},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(object, members[i].name, members[i].value);
    describe_codes(object, tally, codes);
    describe_pass_at_k(object, tally, thresholds);
    describe_fast_p(object, tally, thresholds);
}
