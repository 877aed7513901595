#include "server/store/tally.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"

enum {
    COMMONEST_FINDINGS = 20
};

static const char *const standing_names[STANDING_COUNT] = {"gold",   "repair", "reject",   "unverified",
                                                           "queued", "error",  "cancelled"};
static const char *const stage_statuses[TALLY_STAGE_STATUSES] = {"passed", "failed", "unverified", "skipped"};

Standing standing_of(const char *name) {
    for (Standing standing = 0; name && standing < STANDING_COUNT; standing++)
        if (strcmp(standing_names[standing], name) == 0)
            return standing;
    return STANDING_ERROR;
}

int stage_status_index(const char *name) {
    for (int i = 0; name && i < TALLY_STAGE_STATUSES; i++)
        if (strcmp(stage_statuses[i], name) == 0)
            return i;
    return -1;
}

void tally_add(Tally *tally, const Thresholds *thresholds, const Outcome *outcome, int64_t round,
               double score, double speedup) {
    tally->standings[outcome->standing]++;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        if (outcome->stages[stage] >= 0)
            tally->stages[stage][outcome->stages[stage]]++;
    for (size_t i = 0; i < outcome->finding_count; i++)
        tally->findings[outcome->findings[i]]++;
    if (outcome->reason >= 0)
        tally->reasons[outcome->reason]++;
    if (outcome->standing < STANDING_UNVERIFIED && !isnan(score)) {
        tally->scored++;
        tally->score_sum += score;
    }
    tally->correct += outcome->is_correct;
    tally->repaired += outcome->is_correct && round > 0;
    tally->timed += !isnan(speedup);
    for (size_t i = 0; i < thresholds->p_count; i++)
        tally->faster[i] += speedup > thresholds->p[i];
}

static void add_counts(uint32_t *whole, const uint32_t *part, size_t count) {
    for (size_t i = 0; i < count; i++)
        whole[i] += part[i];
}

void tally_merge(Tally *whole, const Tally *part) {
    add_counts(whole->standings, part->standings, STANDING_COUNT);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        add_counts(whole->stages[stage], part->stages[stage], TALLY_STAGE_STATUSES);
    add_counts(whole->findings, part->findings, TALLY_MOST_CODES);
    add_counts(whole->reasons, part->reasons, TALLY_MOST_CODES);
    add_counts(whole->faster, part->faster, TALLY_MOST_THRESHOLDS);
    whole->correct += part->correct;
    whole->repaired += part->repaired;
    whole->scored += part->scored;
    whole->timed += part->timed;
    whole->score_sum += part->score_sum;
}

/* The chance that k of the samples, drawn without replacement, include a correct one. */
static double pass_at(uint32_t k, uint32_t samples, uint32_t correct) {
    double all_wrong = 1;
    for (uint32_t i = 0; i < k && all_wrong > 0; i++)
        all_wrong *= (double)(samples - correct - i) / (samples - i);
    return 1 - all_wrong;
}

void tally_add_problem(Tally *tally, const Thresholds *thresholds, uint32_t samples, uint32_t correct) {
    for (size_t i = 0; i < thresholds->k_count; i++) {
        if (samples >= thresholds->k[i]) {
            tally->problems[i]++;
            tally->pass_sums[i] += pass_at((uint32_t)thresholds->k[i], samples, correct);
        }
    }
}

static json_t *ratio(double part, double whole) {
    return whole > 0 ? json_real(part / whole) : json_null();
}

/* Wilson's score interval, at 95%. */
static json_t *interval(double successes, double trials) {
    const double z = 1.959963984540054;
    if (trials == 0)
        return json_null();
    double centre = (successes + z * z / 2) / (trials + z * z);
    double reach = z * sqrt(successes * (trials - successes) / trials + z * z / 4) / (trials + z * z);
    return json_pack("[ff]", successes == 0 ? 0 : centre - reach, successes == trials ? 1 : centre + reach);
}

static json_t *counts_json(const char *const *names, const uint32_t *counts, size_t count, bool keeps_zeros) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        if (counts[i] || keeps_zeros)
            json_object_set_new(object, names[i], json_integer(counts[i]));
    return object;
}

static json_t *stages_json(const Tally *tally) {
    json_t *stages = json_object();
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        const uint32_t *counts = tally->stages[stage];
        json_t *report = counts_json(stage_statuses, counts, TALLY_STAGE_STATUSES, true);
        json_object_set_new(report, "pass_rate", ratio(counts[0], counts[0] + counts[1]));
        json_object_set_new(stages, stage_name(stage), report);
    }
    return stages;
}

static json_t *commonest_findings(const Tally *tally, const CodeList *codes) {
    uint32_t counts[TALLY_MOST_CODES];
    memcpy(counts, tally->findings, sizeof counts);
    json_t *list = json_array();
    while (json_array_size(list) < COMMONEST_FINDINGS) {
        size_t best = 0;
        for (size_t i = 1; i < codes->count; i++)
            if (counts[i] > counts[best] ||
                (counts[i] == counts[best] && strcmp(codes->names[i], codes->names[best]) < 0))
                best = i;
        if (counts[best] == 0)
            break;
        json_array_append_new(
            list, json_pack("{ss sI}", "code", codes->names[best], "count", (json_int_t)counts[best]));
        counts[best] = 0;
    }
    return list;
}

static void set_by_number(json_t *object, double number, json_t *value) {
    char key[32];
    snprintf(key, sizeof key, "%g", number);
    json_object_set_new(object, key, value);
}

/* A problem's estimate varies no more than a coin does, so Wilson's interval over problems is a cautious one.
 */
static json_t *pass_at_k_json(const Tally *tally, const Thresholds *thresholds) {
    json_t *object = json_object();
    for (size_t i = 0; i < thresholds->k_count; i++)
        set_by_number(object, thresholds->k[i],
                      json_pack("{so so sI}", "value", ratio(tally->pass_sums[i], tally->problems[i]),
                                "interval", interval(tally->pass_sums[i], tally->problems[i]), "problems",
                                (json_int_t)tally->problems[i]));
    return object;
}

/* Correct results without a time count as being fast as often as those with one. */
static json_t *fast_p_json(const Tally *tally, const Thresholds *thresholds, double decided) {
    json_t *object = json_object();
    for (size_t i = 0; i < thresholds->p_count; i++) {
        bool needs_times = thresholds->p[i] > 0 && tally->correct > 0;
        set_by_number(object, thresholds->p[i],
                      needs_times ? ratio((double)tally->correct * tally->faster[i], decided * tally->timed)
                                  : ratio(tally->correct, decided));
    }
    return object;
}

/* Where only some correct results have a time, the evidence is that share of the decided ones. */
static json_t *fast_p_intervals_json(const Tally *tally, const Thresholds *thresholds, double decided) {
    json_t *object = json_object();
    for (size_t i = 0; i < thresholds->p_count; i++) {
        bool needs_times = thresholds->p[i] > 0 && tally->correct > 0;
        set_by_number(object, thresholds->p[i],
                      needs_times ? interval(tally->faster[i], decided * tally->timed / tally->correct)
                                  : interval(tally->correct, decided));
    }
    return object;
}

json_t *tally_json(const Tally *tally, const Thresholds *thresholds, const CodeList *findings,
                   const CodeList *reasons) {
    const uint32_t *counts = tally->standings;
    uint32_t decided = counts[STANDING_GOLD] + counts[STANDING_REPAIR] + counts[STANDING_REJECT];
    uint32_t done = decided + counts[STANDING_UNVERIFIED];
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
        {"tiers", counts_json(standing_names, counts, STANDING_UNVERIFIED + 1, true)},
        {"decided", json_integer(decided)},
        {"correct", json_integer(tally->correct)},
        {"repaired", json_integer(tally->repaired)},
        {"decided_share", ratio(decided, done)},
        {"pass_rate", ratio(tally->correct, decided)},
        {"pass_rate_interval", interval(tally->correct, decided)},
        {"gold_rate", ratio(counts[STANDING_GOLD], decided)},
        {"mean_score", ratio(tally->score_sum, tally->scored)},
        {"stages", stages_json(tally)},
        {"unverified_reasons", counts_json(reasons->names, tally->reasons, reasons->count, false)},
        {"findings", commonest_findings(tally, findings)},
        {"pass_at_k", pass_at_k_json(tally, thresholds)},
        {"fast_p", fast_p_json(tally, thresholds, decided)},
        {"fast_p_intervals", fast_p_intervals_json(tally, thresholds, decided)},
    };
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_object_set_new(object, members[i].name, members[i].value);
    return object;
}
