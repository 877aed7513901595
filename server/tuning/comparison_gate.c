/* Whether a comparison may pass CI. A limit with nothing to apply it to is a breach, never a pass. */
#include "server/tuning/comparison.h"

#include <math.h>

#include "base/json.h"

static const char *problem_of(Arena *arena, const json_t *row) {
    const char *sizes = assignments_text(arena, json_object_get(row, "sizes"));
    return arena_format(arena, "%s%s%s", json_get_string(row, "task", ""), *sizes ? " " : "", sizes);
}

static void check_errors(json_t *breaches, const json_t *parity, double limit) {
    SCOPED_ARENA(arena);
    bool is_measured = false;
    for (size_t i = 0; i < json_array_size(parity); i++) {
        const json_t *row = json_array_get(parity, i);
        double error = json_get_double(row, "error_b", NAN);
        is_measured |= !isnan(error);
        if (error > limit)
            json_array_append_new(breaches, json_sprintf("At %s, B's relative error is %.1e, over %g.",
                                                         problem_of(&arena, row), error, limit));
    }
    if (!isnan(limit) && !is_measured)
        json_array_append_new(breaches, json_string("B has no measured errors to hold to the limit."));
}

static void check_times(json_t *breaches, const json_t *comparison, const ComparisonRequest *request) {
    SCOPED_ARENA(arena);
    const json_t *overlap = json_object_get(comparison, "overlap"),
                 *fastest = json_object_get(comparison, "fastest");
    for (size_t i = 0; i < json_array_size(overlap); i++) {
        const json_t *row = json_array_get(overlap, i);
        double ratio = fmax(json_get_double(row, "best_ratio", NAN), json_get_double(row, "mean_ratio", NAN));
        double kept = json_get_double(row, "shared", 0) + json_get_double(row, "near_ties", 0);
        double top = json_get_double(row, "top", 1);
        if (ratio > 1 + request->max_slowdown_percent / 100)
            json_array_append_new(breaches, json_sprintf("At %s, B is %.1f%% slower.",
                                                         problem_of(&arena, row), 100 * (ratio - 1)));
        if (kept / top < request->min_overlap)
            json_array_append_new(breaches, json_sprintf("At %s, B keeps %.0f of A's top %.0f.",
                                                         problem_of(&arena, row), kept, top));
    }
    size_t timed_by_a = 0;
    for (size_t i = 0; i < json_array_size(fastest); i++)
        timed_by_a += text_is(json_get_text(json_array_get(fastest, i), "side"), "A");
    bool limits_times = !isnan(request->max_slowdown_percent) || !isnan(request->min_overlap);
    if (limits_times && (timed_by_a == 0 || json_array_size(overlap) < timed_by_a))
        json_array_append_new(breaches, json_string(timed_by_a ? "B has no times at a size that A timed."
                                                               : "A has no times to compare with."));
}

/* Pairs say nothing of the results that are in none, so problems speak for those. */
static void check_problems(json_t *breaches, const json_t *summary, double max_flips) {
    json_int_t flipped = json_get_integer(summary, "flipped", 0);
    if ((double)flipped > max_flips)
        json_array_append_new(breaches, json_sprintf("%lld problem%s solved by one side only.", flipped,
                                                     flipped == 1 ? " is" : "s are"));
    if (json_number_value(json_array_get(json_object_get(summary, "change_interval"), 1)) < 0)
        json_array_append_new(breaches, json_string("B's pass@1 is lower by more than chance explains."));
}

json_t *comparison_breaches(const json_t *comparison, const ComparisonRequest *request) {
    json_t *breaches = json_array();
    bool has_unpaired = request->is_only_by_problem, has_configurations = false;
    for (size_t i = 0; i < COUNT_OF(request->selections); i++) {
        const json_t *side = json_array_get(json_object_get(comparison, "sides"), i);
        has_unpaired |= json_get_integer(side, "unpaired", 0) > 0;
        has_configurations |= json_get_bool(side, "has_configurations", false);
        json_int_t unjudged = json_get_integer(side, "pending", 0) + json_get_integer(side, "error", 0);
        if (unjudged > 0)
            json_array_append_new(breaches, json_sprintf("%s has %lld without a verdict.",
                                                         json_get_string(side, "side", ""), unjudged));
    }
    const json_t *summary = json_object_get(comparison, "over_problems");
    bool has_pairs = json_get_integer(comparison, "paired", 0) > 0;
    if (!has_pairs && has_configurations)
        json_array_append_new(breaches, json_string("A and B have no configuration or record in common."));
    else if (!has_pairs && json_get_integer(summary, "shared", 0) == 0)
        json_array_append_new(breaches, json_string("A and B have no decided problem in common."));
    size_t flips = json_array_size(json_object_get(comparison, "flips"));
    if ((double)flips > request->max_flips)
        json_array_append_new(breaches, json_sprintf("%zu verdict%s flipped.", flips, flips == 1 ? "" : "s"));
    if (has_unpaired)
        check_problems(breaches, summary, request->max_flips);
    check_errors(breaches, json_object_get(comparison, "parity"), request->max_error);
    check_times(breaches, comparison, request);
    return breaches;
}
