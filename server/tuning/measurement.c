#include "server/tuning/measurement.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/records/record.h"
#include "validator/compile/defines.h"

static const char *const statuses[] = {"passed", "failed", "unverified", "pending", "error"};

json_t *measurement_part(const json_t *measurement, const char *names) {
    json_t *part = json_object();
    Text list = text_of(names);
    for (size_t start = 0, end; start < list.size; start = end + 1) {
        end = text_find(list, start, " ");
        json_t *value = json_object_getn(measurement, names + start, end - start);
        if (value && !json_is_null(value))
            json_object_setn(part, names + start, end - start, value);
    }
    return part;
}

const char *assignments_text(Arena *arena, const json_t *object) {
    SCOPED_BUFFER(text);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value) {
        buffer_format(&text, "%s%s=%s", text.size ? " " : "", name, define_text(arena, value));
    }
    return arena_string(arena, buffer_text(&text));
}

json_t *sizes_parse(const char *text, Error *error) {
    json_auto_t *sizes = json_object();
    for (const char *at = text;; at++) {
        size_t length = strcspn(at, "=,");
        char *end = NULL;
        errno = 0;
        long long value = at[length] == '=' ? strtoll(at + length + 1, &end, 10) : 0;
        if (length == 0 || value <= 0 || errno != 0 || (*end != ',' && *end != '\0') ||
            json_object_setn_new(sizes, at, length, json_integer(value)) != 0) {
            error_format(error, "sizes are written as m=1024,n=512");
            return NULL;
        }
        if (*(at = end) == '\0')
            return json_incref(sizes);
    }
}

static const char *status_of(const json_t *result) {
    Text status = json_get_text(result, "status");
    const json_t *correct = json_object_get(result, "correct");
    if (!text_is(status, "done"))
        return text_is(status, "queued") ? "pending" : "error";
    return json_is_true(correct) ? "passed" : json_is_false(correct) ? "failed" : "unverified";
}

static const json_t *finding_with(const json_t *result, const char *member, const char *value) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), member), value))
            return json_array_get(findings, i);
    return NULL;
}

static void add_reason(json_t *measurement, const json_t *result) {
    json_t *reason = NULL, *message = NULL;
    if (measurement_is(measurement, "failed")) {
        const json_t *finding = finding_with(result, "severity", "error");
        reason = json_object_get(finding, "code");
        message = json_object_get(finding, "message");
    } else if (measurement_is(measurement, "unverified")) {
        reason = json_object_get(result, "unverified_reason");
        message = json_object_get(finding_with(result, "code", "unsupported"), "message");
    } else if (measurement_is(measurement, "error")) {
        reason = json_object_get(result, "status");
        message = json_object_get(result, "error");
    }
    json_object_set(measurement, "reason", reason);
    json_object_set(measurement, "message", message);
}

double largest_error(const json_t *items) {
    double largest = NAN;
    for (size_t i = 0; i < json_array_size(items); i++)
        largest = fmax(largest, json_get_double(json_array_get(items, i), "max_relative_error", NAN));
    return largest;
}

static void add_figures(json_t *measurement, const json_t *result) {
    const json_t *cases = json_object_get(result, "cases"), *benchmark = json_object_get(result, "benchmark");
    json_object_set_new(measurement, "max_relative_error", json_real(largest_error(cases)));
    if (json_get_bool(benchmark, "rankable", false))
        json_object_update_new(
            measurement,
            measurement_part(benchmark,
                             "median_ms min_ms max_ms cv_percent tflops gb_per_s samples_ms noisy"));
}

json_t *measurement_of(const json_t *record, const json_t *result) {
    SCOPED_ARENA(arena);
    json_t *measurement = measurement_part(result, "id task tier");
    json_t *defines = json_object_get(record, "defines"), *pinned = json_object_get(record, "sizes");
    const char *name = json_object_size(defines) > 0 ? assignments_text(&arena, defines)
                                                     : record_name(&arena, json_object_get(record, "id"));
    if (name == NULL)
        name = arena_format(&arena, "%.16s",
                            json_get_string(json_object_get(result, "sha256"), "response",
                                            json_get_string(result, "id", "")));
    json_object_set_new(measurement, "name", json_from_string(name));
    if (json_object_size(defines) > 0)
        json_object_set(measurement, "configuration", defines);
    bool is_pinned = json_object_size(pinned) > 0;
    json_object_set(measurement, "sizes",
                    is_pinned ? pinned : json_object_get(json_object_get(result, "benchmark"), "sizes"));
    json_object_set_new(measurement, "pinned", json_boolean(is_pinned));
    json_object_set(measurement, "device", json_object_get(json_object_get(result, "ran_on"), "device"));
    json_object_set_new(measurement, "status", json_string(status_of(result)));
    add_reason(measurement, result);
    if (json_get_bool(json_object_get(result, "provenance"), "cached", false))
        json_object_set_new(measurement, "cached", json_true());
    if (measurement_is(measurement, "passed"))
        add_figures(measurement, result);
    return measurement;
}

bool measurement_is(const json_t *measurement, const char *status) {
    return text_is(json_get_text(measurement, "status"), status);
}

bool measurement_is_timed(const json_t *measurement) {
    return json_get_double(measurement, "median_ms", 0) > 0;
}

const char *sorted_key(Arena *arena, json_t *parts) {
    char *text = json_dumps(parts, JSON_COMPACT | JSON_SORT_KEYS);
    const char *key = arena_string(arena, text_of(text));
    free(text);
    json_decref(parts);
    return key;
}

const char *measurement_subject(Arena *arena, const json_t *measurement) {
    json_t *configuration = json_object_get(measurement, "configuration");
    bool is_pinned = json_get_bool(measurement, "pinned", false);
    return sorted_key(arena, json_pack("[O? O? O?]", json_object_get(measurement, "task"),
                                       is_pinned ? json_object_get(measurement, "sizes") : NULL,
                                       configuration ? configuration : json_object_get(measurement, "name")));
}

json_t *measurements_by_problem(const json_t *measurements) {
    json_t *groups = json_object();
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        SCOPED_ARENA(arena);
        json_t *measurement = json_array_get(measurements, i);
        const char *key = sorted_key(&arena, measurement_part(measurement, "task sizes"));
        if (json_object_get(groups, key) == NULL)
            json_object_set_new(groups, key, json_array());
        json_array_append(json_object_get(groups, key), measurement);
    }
    return groups;
}

typedef struct {
    double ms;
    size_t index;
} Place;

static int compare_places(const void *left_place, const void *right_place) {
    const Place *left = left_place, *right = right_place;
    if (left->ms != right->ms)
        return left->ms < right->ms ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

json_t *measurements_ranked(const json_t *measurements) {
    SCOPED_ARENA(arena);
    Place *places = ARENA_ARRAY(&arena, Place, json_array_size(measurements) + 1);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(measurements); i++)
        if (measurement_is_timed(json_array_get(measurements, i)))
            places[count++] = (Place){json_get_double(json_array_get(measurements, i), "median_ms", 0), i};
    qsort(places, count, sizeof *places, compare_places);
    json_t *ranked = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(ranked, json_array_get(measurements, places[i].index));
    return ranked;
}

void measurements_count(const json_t *measurements, json_t *object) {
    json_int_t counts[COUNT_OF(statuses)] = {0}, timed = 0;
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        timed += measurement_is_timed(json_array_get(measurements, i));
        for (size_t status = 0; status < COUNT_OF(statuses); status++)
            counts[status] += measurement_is(json_array_get(measurements, i), statuses[status]);
    }
    json_object_set_new(object, "total", json_integer((json_int_t)json_array_size(measurements)));
    for (size_t status = 0; status < COUNT_OF(statuses); status++)
        json_object_set_new(object, statuses[status], json_integer(counts[status]));
    json_object_set_new(object, "timed", json_integer(timed));
}
