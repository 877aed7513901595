/* Parity between two sets of measurements, A and B. They are paired by subject (measurement.h), and times are
 * only ever ranked within one side, task and size. */
#pragma once

#include "server/tuning/archive.h"
#include "server/tuning/report.h"

typedef struct {
    const char *selections[2]; /* As archive_measurements takes them. */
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

/* comparison_report.c */
void comparison_write(const json_t *comparison, ReportFormat format, Buffer *out);

/* comparison_gate.c: the reasons why the comparison fails the request's gate, as an array of sentences. */
json_t *comparison_breaches(const json_t *comparison, const ComparisonRequest *request);
