/* A and B problem by problem, over all their samples. Two runs of a model have no response in common, so they
 * cannot be paired by record. This reads only the store's counts, and so takes sides of any size. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/store/stats.h"
#include "server/tuning/comparison.h"

/* pass@1 and fast_1 are the first of each. */
static const Thresholds thresholds = {.k = {1}, .p = {1}, .k_count = 1, .p_count = 1};

typedef struct {
    json_t *name;
    const Tally *sides[SIDE_COUNT]; /* Empty for a side without it. */
} Problem;

static const Tally no_results;

/* NaN unless both sides have a decided attempt. */
static double change_of(const Problem *problem) {
    return tally_pass_at_k(problem->sides[1], 0) - tally_pass_at_k(problem->sides[0], 0);
}

/* One side solves it, and no attempt of the other does. */
static bool is_flipped(const Problem *problem) {
    return !isnan(change_of(problem)) &&
           (problem->sides[0]->attempts.correct == 0) != (problem->sides[1]->attempts.correct == 0);
}

static TuningStatus read_stats(Store *store, const char *selection, Stats **stats, Error *error) {
    SCOPED_ARENA(arena);
    Filter filter = {.arena = &arena};
    StatsRequest request = {.key_count = 1, .thresholds = thresholds};
    if (!archive_read_selection(&filter, selection, error) ||
        !key_read(&request.keys[0], text_of("problem"), error))
        return TUNING_INVALID;
    *stats = stats_new(store, &filter, &request, error);
    if (*stats == NULL)
        return TUNING_FAULT;
    return stats_check_size(*stats, error) ? TUNING_OK : TUNING_INVALID;
}

/* Results without a named problem have nothing to be compared with. */
static Problem *join_sides(Arena *arena, Stats *const *stats, size_t *count) {
    Problem *problems =
        ARENA_ARRAY(arena, Problem, stats_group_count(stats[0]) + stats_group_count(stats[1]) + 1);
    Table by_name = {.arena = arena};
    *count = 0;
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t group = 0; group < stats_group_count(stats[side]); group++) {
            json_t *name = stats_group_key(stats[side], group, 0);
            if (!json_is_string(name))
                continue;
            TableSlot *slot = table_add(&by_name, 0, text_of(json_string_value(name)));
            if (slot->pointer == NULL) {
                problems[*count] = (Problem){name, {&no_results, &no_results}};
                slot->pointer = &problems[(*count)++];
            }
            ((Problem *)slot->pointer)->sides[side] = stats_group_tally(stats[side], group);
        }
    }
    return problems;
}

/* The largest changes come first, losses before equal gains, and last what only one side has. */
static int compare_by_change(const void *left, const void *right) {
    double first = change_of(left), second = change_of(right);
    if (isnan(first) != isnan(second))
        return isnan(first) ? 1 : -1;
    if (!isnan(first) && first != second)
        return fabs(first) > fabs(second) || (fabs(first) == fabs(second) && first < 0) ? -1 : 1;
    return strverscmp(json_string_value(((const Problem *)left)->name),
                      json_string_value(((const Problem *)right)->name));
}

static json_t *row_of(const Problem *problem) {
    json_t *row = json_pack("{sO so sb}", "problem", problem->name, "change",
                            json_rounded(change_of(problem), 6), "flipped", is_flipped(problem));
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const Tally *tally = problem->sides[side];
        const struct {
            const char *names[SIDE_COUNT];
            json_t *value;
        } members[] = {
            {{"attempts_a", "attempts_b"}, json_integer(tally->attempts.count)},
            {{"correct_a", "correct_b"}, json_integer(tally->attempts.correct)},
            {{"pass_at_1_a", "pass_at_1_b"}, json_rounded(tally_pass_at_k(tally, 0), 6)},
            {{"mean_reward_a", "mean_reward_b"}, json_rounded(tally_mean_reward(tally), 6)},
            {{"fast_1_a", "fast_1_b"}, json_rounded(tally_fast_p(tally, &thresholds, 0), 6)},
            {{"decided_share_a", "decided_share_b"}, json_rounded(tally_decided_share(tally), 6)},
        };
        for (size_t i = 0; i < COUNT_OF(members); i++)
            json_object_set_new(row, members[i].names[side], members[i].value);
    }
    return row;
}

/* Sums over the problems that both sides have decided. */
typedef struct {
    json_int_t shared, better, worse, flipped;
    double passes[SIDE_COUNT], variance;
} Totals;

/* Of a side's pass@1 on one problem. One more success and one more failure are assumed, so that a few
 * attempts which happen to agree do not look certain. */
static double variance_of(Attempts attempts) {
    double share = (attempts.correct + 1.0) / (attempts.count + 2.0);
    return share * (1 - share) / attempts.count;
}

/* The normal interval, at 95%, of the mean change on these problems. */
static json_t *change_interval(const Totals *totals) {
    if (totals->shared == 0)
        return json_null();
    double mean = (totals->passes[1] - totals->passes[0]) / (double)totals->shared;
    double reach = Z_95 * sqrt(totals->variance) / (double)totals->shared;
    return json_pack("[ff]", fmax(mean - reach, -1), fmin(mean + reach, 1));
}

static json_t *summary_of(const Problem *problems, size_t count) {
    Totals totals = {0};
    for (const Problem *problem = problems; problem < problems + count; problem++) {
        double change = change_of(problem);
        if (isnan(change))
            continue;
        totals.shared++;
        totals.better += change > 1e-9;
        totals.worse += change < -1e-9;
        totals.flipped += is_flipped(problem);
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            totals.passes[side] += tally_pass_at_k(problem->sides[side], 0);
            totals.variance += variance_of(problem->sides[side]->attempts);
        }
    }
    double a = totals.shared ? totals.passes[0] / (double)totals.shared : NAN;
    double b = totals.shared ? totals.passes[1] / (double)totals.shared : NAN;
    return json_pack("{sI sI sI sI sI so so so so}", "shared", totals.shared, "unshared",
                     (json_int_t)count - totals.shared, "better", totals.better, "worse", totals.worse,
                     "flipped", totals.flipped, "pass_at_1_a", json_from_double(a), "pass_at_1_b",
                     json_from_double(b), "change", json_from_double(b - a), "change_interval",
                     change_interval(&totals));
}

static void add_problems(json_t *comparison, Stats *const *stats) {
    SCOPED_ARENA(arena);
    size_t count;
    Problem *problems = join_sides(&arena, stats, &count);
    qsort(problems, count, sizeof *problems, compare_by_change);
    json_t *rows = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(rows, row_of(&problems[i]));
    json_object_set_new(comparison, "over_problems", summary_of(problems, count));
    json_object_set_new(comparison, "problems", rows);
}

/* The counts that a side has in a full comparison, where they come from its measurements. */
static json_t *counts_of(const Stats *stats) {
    json_auto_t *tally = stats_overall_json(stats);
    json_int_t total = json_get_integer(tally, "total", 0), done = json_get_integer(tally, "done", 0);
    json_int_t decided = json_get_integer(tally, "decided", 0),
               correct = json_get_integer(tally, "correct", 0);
    json_int_t pending = json_get_integer(tally, "pending", 0);
    return json_pack("{sI sI sI sI sI sI sO}", "total", total, "passed", correct, "failed", decided - correct,
                     "unverified", done - decided, "pending", pending, "error", total - done - pending,
                     "timed", json_object_get(tally, "timed"));
}

TuningStatus comparison_add_problems(Store *store, const ComparisonRequest *request, json_t *comparison,
                                     Error *error) {
    Stats *stats[SIDE_COUNT] = {0};
    TuningStatus status = TUNING_OK;
    for (size_t side = 0; side < SIDE_COUNT && status == TUNING_OK; side++) {
        status = read_stats(store, request->selections[side], &stats[side], error);
        if (status == TUNING_OK)
            json_object_update_new(json_array_get(json_object_get(comparison, "sides"), side),
                                   counts_of(stats[side]));
    }
    if (status == TUNING_OK)
        add_problems(comparison, stats);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        stats_free(stats[side]);
    return status;
}
