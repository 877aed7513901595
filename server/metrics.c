#include "server/metrics.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/json.h"
#include "validator/verdict/findings.h"

static const double bucket_seconds[] = {0.001, 0.005, 0.025, 0.05, 0.1, 0.2, 0.35,
                                        0.5,   1,     2.5,   5,    10,  30,  60};

typedef struct {
    uint64_t buckets[COUNT_OF(bucket_seconds)], count;
    double sum;
} Histogram;

struct Metrics {
    pthread_mutex_t lock;
    json_t *tiers, *findings, *routes; /* Counts by name; a route has an object of them, by status. */
    uint64_t service_errors;
    Histogram stages[STAGE_COUNT], validation;
};

Metrics *metrics_new(void) {
    Metrics *metrics = memory_new(1, sizeof *metrics);
    pthread_mutex_init(&metrics->lock, NULL);
    metrics->tiers = json_pack("{si si si si}", "gold", 0, "repair", 0, "reject", 0, "unverified", 0);
    metrics->findings = json_object();
    metrics->routes = json_object();
    return metrics;
}

void metrics_free(Metrics *metrics) {
    if (metrics == NULL)
        return;
    json_decref(metrics->tiers);
    json_decref(metrics->findings);
    json_decref(metrics->routes);
    free(metrics);
}

static void increment(json_t *counts, const char *name) {
    json_object_set_new(counts, name, json_integer(json_get_integer(counts, name, 0) + 1));
}

static void observe(Histogram *histogram, double seconds) {
    if (isnan(seconds))
        return;
    for (size_t i = 0; i < COUNT_OF(bucket_seconds); i++)
        histogram->buckets[i] += seconds <= bucket_seconds[i];
    histogram->count++;
    histogram->sum += seconds;
}

void metrics_count_result(Metrics *metrics, const json_t *result, double seconds) {
    const json_t *findings = json_object_get(result, "findings"), *stages = json_object_get(result, "stages");
    pthread_mutex_lock(&metrics->lock);
    if (result)
        increment(metrics->tiers, json_get_string(result, "tier", ""));
    else
        metrics->service_errors++;
    for (size_t i = 0; i < json_array_size(findings); i++)
        increment(metrics->findings, json_get_string(json_array_get(findings, i), "code", ""));
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        observe(&metrics->stages[stage],
                json_get_double(json_object_get(stages, stage_name(stage)), "ms", NAN) / 1000);
    observe(&metrics->validation, seconds);
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_count_request(Metrics *metrics, const char *route, unsigned status) {
    SCOPED_BUFFER(name);
    buffer_format(&name, "%u", status);
    pthread_mutex_lock(&metrics->lock);
    if (json_object_get(metrics->routes, route) == NULL)
        json_object_set_new(metrics->routes, route, json_object());
    increment(json_object_get(metrics->routes, route), name.data);
    pthread_mutex_unlock(&metrics->lock);
}

void metrics_write_heading(Buffer *out, const char *name, const char *type, const char *help) {
    buffer_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metrics_write_value(Buffer *out, const char *name, const char *label, const char *label_value,
                         double value) {
    buffer_append_string(out, name);
    if (label) {
        buffer_format(out, "{%s=\"", label);
        for (const char *at = label_value; *at; at++)
            buffer_append_char(out, *at == '"' || *at == '\\' || *at == '\n' ? '_' : *at);
        buffer_append_string(out, "\"}");
    }
    buffer_format(out, " %.15g\n", value);
}

static void write_counts(Buffer *out, const char *name, const char *help, const char *label, json_t *counts) {
    metrics_write_heading(out, name, "counter", help);
    const char *key;
    json_t *count;
    json_object_foreach(counts, key, count) {
        metrics_write_value(out, name, label, key, json_number_value(count));
    }
}

static void write_histogram(Buffer *out, const char *name, const char *stage, const Histogram *histogram) {
    SCOPED_ARENA(arena);
    const char *label = stage ? arena_format(&arena, "stage=\"%s\",", stage) : "";
    for (size_t i = 0; i < COUNT_OF(bucket_seconds); i++)
        buffer_format(out, "%s_bucket{%sle=\"%g\"} %.0f\n", name, label, bucket_seconds[i],
                      (double)histogram->buckets[i]);
    buffer_format(out, "%s_bucket{%sle=\"+Inf\"} %.0f\n", name, label, (double)histogram->count);
    metrics_write_value(out, arena_format(&arena, "%s_sum", name), stage ? "stage" : NULL, stage,
                        histogram->sum);
    metrics_write_value(out, arena_format(&arena, "%s_count", name), stage ? "stage" : NULL, stage,
                        (double)histogram->count);
}

static void write_requests(Buffer *out, json_t *routes) {
    metrics_write_heading(out, "kassay_http_requests_total", "counter", "Requests answered.");
    const char *route, *status;
    json_t *statuses, *count;
    json_object_foreach(routes, route, statuses) {
        json_object_foreach(statuses, status, count) {
            buffer_format(out, "kassay_http_requests_total{route=\"%s\",status=\"%s\"} %.0f\n", route, status,
                          json_number_value(count));
        }
    }
}

void metrics_write(Metrics *metrics, Buffer *out) {
    pthread_mutex_lock(&metrics->lock);
    write_counts(out, "kassay_results_total", "Results stored.", "tier", metrics->tiers);
    write_counts(out, "kassay_findings_total", "Findings in those results.", "code", metrics->findings);
    metrics_write_heading(out, "kassay_service_errors_total", "counter",
                          "Records set aside after faults of the service.");
    metrics_write_value(out, "kassay_service_errors_total", NULL, NULL, (double)metrics->service_errors);
    metrics_write_heading(out, "kassay_stage_seconds", "histogram", "Time in each stage.");
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        write_histogram(out, "kassay_stage_seconds", stage_name(stage), &metrics->stages[stage]);
    metrics_write_heading(out, "kassay_validation_seconds", "histogram",
                          "Time from leaving the queue to the result.");
    write_histogram(out, "kassay_validation_seconds", NULL, &metrics->validation);
    write_requests(out, metrics->routes);
    pthread_mutex_unlock(&metrics->lock);
}
