#include "server/tuning/comparison.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"

enum {
    MOST_TOP = 1000
};

static const char *const side_names[SIDE_COUNT] = {"A", "B"};

typedef struct {
    json_t *measurements;
    json_t *by_subject; /* The latest of each subject. */
    json_t *by_problem;
} Side;

/* One side of one problem. */
typedef struct {
    json_t *ranked;
    json_t *ranks; /* By subject, from 1. */
} Ranking;

static bool read_setting(const char *name, const char *text, double *value, Error *error) {
    char *end;
    if (text == NULL)
        return true;
    *value = strtod(text, &end);
    return (end != text && *end == '\0' && *value >= 0) ||
           error_set(error, "%s must be a number, and not negative", name);
}

bool comparison_read_request(ComparisonRequest *request, const char *(*lookup)(const void *, const char *),
                             const void *context, Error *error) {
    double top;
    const struct {
        const char *name;
        double *value, fallback;
    } settings[] = {
        {"top", &top, 5},
        {"tie_percent", &request->tie_percent, 2},
        {"max_flips", &request->max_flips, 0},
        {"max_error", &request->max_error, NAN},
        {"max_slowdown_percent", &request->max_slowdown_percent, NAN},
        {"min_overlap", &request->min_overlap, NAN},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        *settings[i].value = settings[i].fallback;
        if (!read_setting(settings[i].name, lookup(context, settings[i].name), settings[i].value, error))
            return false;
    }
    if (top < 1 || top > MOST_TOP || top != floor(top))
        return error_set(error, "top must be a whole number from 1 to %d", MOST_TOP);
    request->top = (size_t)top;
    const char *by = lookup(context, "by");
    request->is_only_by_problem = by != NULL;
    return by == NULL || text_is(text_of(by), "problem") ||
           error_set(error, "by: give problem, or leave it out");
}

static json_t *counterpart(const json_t *by_subject, const json_t *measurement) {
    SCOPED_ARENA(arena);
    return json_object_get(by_subject, measurement_subject(&arena, measurement));
}

static TuningStatus read_side(Store *store, const char *selection, Side *side, Error *error) {
    TuningStatus status = archive_measurements(store, selection, &side->measurements, error);
    if (status != TUNING_OK)
        return status;
    side->by_subject = json_object();
    for (size_t i = 0; i < json_array_size(side->measurements); i++) {
        SCOPED_ARENA(arena);
        json_t *measurement = json_array_get(side->measurements, i);
        json_object_set(side->by_subject, measurement_subject(&arena, measurement), measurement);
    }
    json_auto_t *latest = json_array();
    const char *subject;
    json_t *measurement;
    json_object_foreach(side->by_subject, subject, measurement) {
        json_array_append(latest, measurement);
    }
    side->by_problem = measurements_by_problem(latest);
    return TUNING_OK;
}

static bool describe_side(const Side *side, size_t index, json_t *row, Error *error) {
    for (size_t i = 0; i < json_array_size(side->measurements); i++) {
        const json_t *measurement = json_array_get(side->measurements, i);
        if (json_object_get(measurement, "configuration"))
            json_object_set_new(row, "has_configurations", json_true());
        json_t *device = json_object_get(measurement, "device"), *known = json_object_get(row, "device");
        if (!measurement_is_timed(measurement))
            continue;
        if (known && !json_equal(known, device))
            return error_set(error,
                             "%s has times from several devices: add a condition such as device=%.100s",
                             side_names[index], json_get_string(measurement, "device", ""));
        json_object_set(row, "device", device);
    }
    measurements_count(side->measurements, row);
    return true;
}

static bool is_decided(const json_t *measurement) {
    return measurement && !measurement_is(measurement, "pending") && !measurement_is(measurement, "error");
}

static json_t *verdict_words(const json_t *measurement) {
    const char *tier = json_get_string(measurement, "tier", NULL),
               *status = json_get_string(measurement, "status", "");
    const char *detail = json_get_string(measurement, "reason", tier);
    return detail ? json_sprintf("%s (%s)", status, detail) : json_string(status);
}

static void add_flips(json_t *comparison, const Side *sides) {
    json_t *flips = json_array(), *a;
    json_int_t paired = 0;
    const char *subject;
    json_object_foreach(sides[0].by_subject, subject, a) {
        json_t *b = json_object_get(sides[1].by_subject, subject);
        if (!is_decided(a) || !is_decided(b))
            continue;
        paired++;
        json_t *tier_a = json_object_get(a, "tier"), *tier_b = json_object_get(b, "tier");
        if (json_equal(json_object_get(a, "status"), json_object_get(b, "status")) &&
            (!tier_a || !tier_b || json_equal(tier_a, tier_b)))
            continue;
        json_t *flip = measurement_part(json_object_get(a, "sizes") ? a : b, "name task sizes");
        json_object_update_new(flip, json_pack("{so so sO* sO*}", "verdict_a", verdict_words(a), "verdict_b",
                                               verdict_words(b), "id_a", json_object_get(a, "id"), "id_b",
                                               json_object_get(b, "id")));
        json_array_append_new(flips, flip);
    }
    json_object_update_new(comparison, json_pack("{sI so}", "paired", paired, "flips", flips));
    for (size_t side = 0; side < SIDE_COUNT; side++)
        json_object_set_new(json_array_get(json_object_get(comparison, "sides"), side), "unpaired",
                            json_integer((json_int_t)json_array_size(sides[side].measurements) - paired));
}

static void count_in(json_t *row, size_t side) {
    const char *member = side == 0 ? "count_a" : "count_b";
    json_object_set_new(row, member, json_integer(json_get_integer(row, member, 0) + 1));
}

/* The row under that key, which starts as the measurement's members of those names. */
static json_t *row_for(json_t *rows, const char *key, const json_t *measurement, const char *names) {
    if (json_object_get(rows, key) == NULL) {
        json_t *row = measurement_part(measurement, names);
        json_object_update_new(row, json_pack("{si si}", "count_a", 0, "count_b", 0));
        json_object_set_new(rows, key, row);
    }
    return json_object_get(rows, key);
}

static void add_rejections(json_t *comparison, const Side *sides) {
    json_auto_t *reasons = json_object(), *named = json_object();
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < json_array_size(sides[side].measurements); i++) {
            const json_t *measurement = json_array_get(sides[side].measurements, i);
            if (!is_decided(measurement) || measurement_is(measurement, "passed"))
                continue;
            const char *reason = json_get_string(measurement, "reason", "");
            count_in(row_for(reasons, reason, measurement, "reason status"), side);
            if (json_object_get(named, reason) == NULL)
                json_object_set_new(named, reason, json_object());
            count_in(row_for(json_object_get(named, reason), json_get_string(measurement, "name", ""),
                             measurement, "reason name id message"),
                     side);
        }
    }
    json_t *totals = json_array(), *rejections = json_array(), *total, *row;
    const char *reason, *name;
    json_object_foreach(reasons, reason, total) {
        json_array_append(totals, total);
        json_object_foreach(json_object_get(named, reason), name, row) {
            json_array_append(rejections, row);
        }
    }
    json_object_update_new(comparison, json_pack("{so so}", "reasons", totals, "rejections", rejections));
}

static void add_parity(json_t *comparison, const json_t *problem, const Side *sides, const char *key) {
    const json_t *of_a = json_object_get(sides[0].by_problem, key);
    double error_a = largest_error(of_a), error_b = largest_error(json_object_get(sides[1].by_problem, key));
    double difference = NAN;
    for (size_t i = 0; i < json_array_size(of_a); i++) {
        const json_t *a = json_array_get(of_a, i), *b = counterpart(sides[1].by_subject, a);
        difference = fmax(difference, fabs(json_get_double(a, "max_relative_error", NAN) -
                                           json_get_double(b, "max_relative_error", NAN)));
    }
    if (isnan(error_a) && isnan(error_b))
        return;
    json_t *row = json_copy((json_t *)problem);
    json_object_update_new(row,
                           json_pack("{so so so}", "error_a", json_from_double(error_a), "error_b",
                                     json_from_double(error_b), "difference", json_from_double(difference)));
    json_array_append_new(json_object_get(comparison, "parity"), row);
}

static Ranking ranking_of(const json_t *measurements) {
    Ranking ranking = {measurements_ranked(measurements), json_object()};
    for (size_t i = 0; i < json_array_size(ranking.ranked); i++) {
        SCOPED_ARENA(arena);
        json_object_set_new(ranking.ranks, measurement_subject(&arena, json_array_get(ranking.ranked, i)),
                            json_integer((json_int_t)i + 1));
    }
    return ranking;
}

/* 0 for a subject that the side did not time. */
static size_t rank_in(const Ranking *ranking, const json_t *measurement) {
    return (size_t)json_integer_value(counterpart(ranking->ranks, measurement));
}

/* NaN for 0. */
static double ms_at(const Ranking *ranking, size_t rank) {
    return json_get_double(json_array_get(ranking->ranked, rank - 1), "median_ms", NAN);
}

static void add_fastest(json_t *comparison, const json_t *problem, const Ranking *ranking, size_t side) {
    if (json_array_size(ranking->ranked) == 0)
        return;
    json_t *row = json_copy((json_t *)problem);
    json_object_update_new(row, json_pack("{ss sI}", "side", side_names[side], "timed",
                                          (json_int_t)json_array_size(ranking->ranked)));
    json_object_update_new(row, measurement_part(json_array_get(ranking->ranked, 0),
                                                 "id name median_ms min_ms max_ms tflops cv_percent"));
    json_array_append_new(json_object_get(comparison, "fastest"), row);
}

static json_t *rank_or_null(size_t rank) {
    return rank ? json_integer((json_int_t)rank) : json_null();
}

/* The geometric mean of B's time over A's. */
static double mean_ratio(const Ranking *rankings) {
    double sum = 0, count = 0;
    for (size_t rank = 1; rank <= json_array_size(rankings[0].ranked); rank++) {
        size_t in_b = rank_in(&rankings[1], json_array_get(rankings[0].ranked, rank - 1));
        sum += in_b ? log(ms_at(&rankings[1], in_b) / ms_at(&rankings[0], rank)) : 0;
        count += in_b > 0;
    }
    return count > 0 ? exp(sum / count) : NAN;
}

static void add_overlap(json_t *comparison, const json_t *problem, const Ranking *rankings,
                        const ComparisonRequest *request) {
    size_t top = request->top;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        top = json_array_size(rankings[side].ranked) < top ? json_array_size(rankings[side].ranked) : top;
    if (top == 0)
        return;
    size_t shared = 0, near_ties = 0;
    for (size_t place = 0; place < SIDE_COUNT * top; place++) {
        size_t side = place / top;
        const Ranking *other = &rankings[!side];
        const json_t *measurement = json_array_get(rankings[side].ranked, place % top);
        size_t ranks[] = {rank_in(&rankings[0], measurement), rank_in(&rankings[1], measurement)};
        bool is_shared = ranks[!side] > 0 && ranks[!side] <= top;
        bool is_near_tie =
            !is_shared && ms_at(other, ranks[!side]) <= ms_at(other, top) * (1 + request->tie_percent / 100);
        if (side == 1 && is_shared)
            continue;
        shared += is_shared;
        near_ties += side == 0 && is_near_tie;
        json_t *row = json_copy((json_t *)problem);
        json_object_update_new(
            row, json_pack("{sO so so so so sb}", "name", json_object_get(measurement, "name"), "rank_a",
                           rank_or_null(ranks[0]), "rank_b", rank_or_null(ranks[1]), "ms_a",
                           json_from_double(ms_at(&rankings[0], ranks[0])), "ms_b",
                           json_from_double(ms_at(&rankings[1], ranks[1])), "near_tie", is_near_tie));
        json_array_append_new(json_object_get(comparison, "leaders"), row);
    }
    json_t *row = json_copy((json_t *)problem);
    json_object_update_new(row, json_pack("{sI sI so sI so so}", "top", (json_int_t)top, "shared",
                                          (json_int_t)shared, "jaccard",
                                          json_rounded((double)shared / (double)(2 * top - shared), 4),
                                          "near_ties", (json_int_t)near_ties, "best_ratio",
                                          json_rounded(ms_at(&rankings[1], 1) / ms_at(&rankings[0], 1), 6),
                                          "mean_ratio", json_rounded(mean_ratio(rankings), 6)));
    json_array_append_new(json_object_get(comparison, "overlap"), row);
}

static void add_sizes(json_t *comparison, const Side *sides, const ComparisonRequest *request) {
    json_auto_t *problems = json_copy(sides[0].by_problem);
    json_object_update_missing(problems, sides[1].by_problem);
    const char *key;
    json_t *measurements;
    json_object_foreach(problems, key, measurements) {
        json_auto_t *problem = measurement_part(json_array_get(measurements, 0), "task sizes");
        Ranking rankings[SIDE_COUNT];
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            rankings[side] = ranking_of(json_object_get(sides[side].by_problem, key));
            add_fastest(comparison, problem, &rankings[side], side);
        }
        add_parity(comparison, problem, sides, key);
        add_overlap(comparison, problem, rankings, request);
        for (size_t side = 0; side < SIDE_COUNT; side++) {
            json_decref(rankings[side].ranked);
            json_decref(rankings[side].ranks);
        }
    }
}

static TuningStatus add_records(Store *store, const ComparisonRequest *request, json_t *comparison,
                                Error *error) {
    Side sides[SIDE_COUNT] = {0};
    TuningStatus status = TUNING_OK;
    for (size_t i = 0; i < SIDE_COUNT && status == TUNING_OK; i++) {
        json_t *row = json_array_get(json_object_get(comparison, "sides"), i);
        status = read_side(store, request->selections[i], &sides[i], error);
        if (status == TUNING_OK && !describe_side(&sides[i], i, row, error))
            status = TUNING_INVALID;
    }
    if (status == TUNING_OK) {
        json_object_update_new(comparison,
                               json_pack("{s[] s[] s[] s[] so}", "parity", "fastest", "overlap", "leaders",
                                         "tie_percent", json_from_double(request->tie_percent)));
        add_sizes(comparison, sides, request);
        add_rejections(comparison, sides);
        add_flips(comparison, sides);
    }
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        json_decref(sides[i].measurements);
        json_decref(sides[i].by_subject);
        json_decref(sides[i].by_problem);
    }
    return status;
}

TuningStatus comparison_of(Store *store, const ComparisonRequest *request, json_t **comparison,
                           Error *error) {
    json_t *sides = json_array();
    for (size_t i = 0; i < SIDE_COUNT; i++)
        json_array_append_new(sides, json_pack("{ss so}", "side", side_names[i], "selection",
                                               json_from_string(request->selections[i])));
    *comparison = json_pack("{so}", "sides", sides);
    TuningStatus status = comparison_add_problems(store, request, *comparison, error);
    if (status == TUNING_OK && !request->is_only_by_problem)
        status = add_records(store, request, *comparison, error);
    if (status != TUNING_OK)
        return status;
    for (size_t i = 0; i < SIDE_COUNT; i++) {
        if (json_get_integer(json_array_get(sides, i), "total", 0) == 0) {
            error_format(error, "\"%.100s\" selects nothing: name a sweep or a run, or give NAME=VALUE",
                         request->selections[i]);
            return TUNING_NOT_FOUND;
        }
    }
    json_t *breaches = comparison_breaches(*comparison, request);
    json_object_update_new(
        *comparison, json_pack("{sb so}", "passed", json_array_size(breaches) == 0, "breaches", breaches));
    return TUNING_OK;
}
