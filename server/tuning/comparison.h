/* Two sets of results, A and B, compared in two ways. By problem, all of a side's attempts at a problem count
 * together. By record, their measurements are paired by subject (measurement.h), and times are only ever
 * ranked within one side, task and size. */
#pragma once

#include "server/tuning/archive.h"
#include "server/tuning/report.h"

enum {
    SIDE_COUNT = 2
};

typedef struct {
    const char *selections[SIDE_COUNT]; /* As archive_measurements takes them. */
    bool is_only_by_problem;
    size_t top;
    double tie_percent; /* A time this close to the last of the top is a near-tie. */
    /* The gate. A limit that is NaN is not applied. */
    double max_flips, max_error, max_slowdown_percent, min_overlap;
} ComparisonRequest;

/* `lookup` gives the value of a setting such as "max_flips", or NULL for its default. */
bool comparison_read_request(ComparisonRequest *request, const char *(*lookup)(const void *, const char *),
                             const void *context, Error *error);

/* The Comparison of schema/openapi.json. */
TuningStatus comparison_of(Store *store, const ComparisonRequest *request, json_t **comparison, Error *error);

/* comparison_problems.c: adds `problems` and `over_problems`, and the counts of each of `sides`. */
TuningStatus comparison_add_problems(Store *store, const ComparisonRequest *request, json_t *comparison,
                                     Error *error);

/* comparison_report.c */
void comparison_write(const json_t *comparison, ReportFormat format, Buffer *out);

/* comparison_gate.c: the reasons why the comparison fails the request's gate, as an array of sentences. */
json_t *comparison_breaches(const json_t *comparison, const ComparisonRequest *request);
