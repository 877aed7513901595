#include "server/tuning/t4.h"

#include <strings.h>

#include "base/json.h"
#include "server/tuning/measurement.h"

static const struct {
    const char *name, *symbol;
    double ms;
} units[] = {
    {"seconds", "s", 1e3},        {"milliseconds", "ms", 1},
    {"miliseconds", "ms", 1}, /* As Kernel Tuner long spelled it. */
    {"microseconds", "us", 1e-3}, {"nanoseconds", "ns", 1e-6},
};

static const struct {
    const char *invalidity, *failure;
} failures[] = {
    {"correct", NULL},
    {"compile", "CompilationFailedConfig"},
    {"runtime", "RuntimeFailedConfig"},
    {"constraints", "InvalidConfig"},
    {"timeout", "timeout"},
    {"correctness", "wrong_output"},
};

/* 0 for an unknown unit. */
static double unit_in_ms(const char *unit) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcasecmp(unit, units[i].name) == 0 || strcasecmp(unit, units[i].symbol) == 0)
            return units[i].ms;
    return 0;
}

/* The time is the measurement of that name, or else the mean of the samples. */
static bool add_times(json_t *entry, const json_t *result, const char *file_unit, Error *error) {
    const json_t *runtimes = json_object_get(json_object_get(result, "times"), "runtimes");
    const json_t *measurements = json_object_get(result, "measurements");
    double scale = unit_in_ms(file_unit), time_scale = scale, time = 0;
    json_t *samples = json_array();
    json_object_set_new(entry, "times", samples);
    for (size_t i = 0; i < json_array_size(runtimes); i++) {
        double sample = json_number_value(json_array_get(runtimes, i));
        json_array_append_new(samples, json_from_double(sample * scale));
        time += sample / (double)json_array_size(runtimes);
    }
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        const json_t *measurement = json_array_get(measurements, i);
        Text name = json_get_text(measurement, "name");
        if (text_is(name, "GFLOP/s") || text_is(name, "GB/s"))
            json_object_set(entry, name.data, json_object_get(measurement, "value"));
        if (!text_is(name, "time"))
            continue;
        const char *unit = json_get_string(measurement, "unit", "");
        time = json_get_double(measurement, "value", 0);
        time_scale = *unit ? unit_in_ms(unit) : scale;
    }
    json_object_set_new(entry, "time", json_from_double(time * time_scale));
    bool has_units = time_scale > 0 && (scale > 0 || json_array_size(runtimes) == 0);
    return has_units || error_set(error, "its time has no known unit; set `metadata.timeunit` to "
                                         "seconds, milliseconds, microseconds or nanoseconds");
}

static bool add_outcome(json_t *entry, const json_t *result, const char *file_unit, Error *error) {
    const char *invalidity = json_get_string(result, "invalidity", "correct");
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (strcasecmp(invalidity, failures[i].invalidity) != 0)
            continue;
        json_object_set_new(entry, "__error__", json_from_string(failures[i].failure));
        return failures[i].failure || add_times(entry, result, file_unit, error);
    }
    return error_set(error, "T4 has no `invalidity` named \"%.40s\"", invalidity);
}

/* `seen` has a key for each parameter's each value. */
static void add_values(json_t *cache, json_t *seen, json_t *configuration) {
    json_t *parameters = json_object_get(cache, "tune_params"), *value;
    const char *name;
    json_object_foreach(configuration, name, value) {
        SCOPED_ARENA(arena);
        const char *key = sorted_key(&arena, json_pack("[sO]", name, value));
        if (json_object_get(seen, key))
            continue;
        json_object_set(seen, key, json_true());
        if (json_object_get(parameters, name) == NULL) {
            json_object_set_new(parameters, name, json_array());
            json_array_append_new(json_object_get(cache, "tune_params_keys"), json_string(name));
        }
        json_array_append(json_object_get(parameters, name), value);
    }
}

bool t4_recognises(const json_t *file) {
    return json_is_array(json_object_get(file, "results")) && json_object_get(file, "cache") == NULL;
}

json_t *t4_to_cache(json_t *file, Error *error) {
    json_t *results = json_object_get(file, "results");
    const char *unit = json_get_string(json_object_get(file, "metadata"), "timeunit", "");
    json_auto_t *cache = json_pack("{s[] s{} s{}}", "tune_params_keys", "tune_params", "cache");
    json_auto_t *seen = json_object();
    for (size_t i = 0; i < json_array_size(results); i++) {
        SCOPED_ARENA(arena);
        const json_t *result = json_array_get(results, i);
        json_t *entry = json_object_get(result, "configuration");
        add_values(cache, seen, entry);
        bool is_read = json_is_object(entry) ? add_outcome(entry, result, unit, error)
                                             : error_set(error, "it has no `configuration`");
        if (!is_read) {
            error_format_context(error, "result %zu", i + 1);
            return NULL;
        }
        json_object_set(json_object_get(cache, "cache"), arena_format(&arena, "%zu", i), entry);
        json_array_set(results, i, json_null());
    }
    return json_incref(cache);
}
