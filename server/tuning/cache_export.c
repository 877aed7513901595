#include "server/tuning/cache.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "validator/compile/defines.h"

/* Any other failure is a RuntimeFailedConfig. */
static const struct {
    const char *reason, *failure;
} failures[] = {
    {"InvalidConfig", "InvalidConfig"},
    {"invalid_launch", "InvalidConfig"},
    {"refused_size", "InvalidConfig"},
    {"CompilationFailedConfig", "CompilationFailedConfig"},
    {"arch_unsupported", "CompilationFailedConfig"},
    {"compile_error", "CompilationFailedConfig"},
    {"syntax_error", "CompilationFailedConfig"},
    {"wrong_signature", "CompilationFailedConfig"},
    {"removed_api", "CompilationFailedConfig"},
    {"forbidden_api", "CompilationFailedConfig"},
    {"truncated", "CompilationFailedConfig"},
    {"no_code", "CompilationFailedConfig"},
};

static const char *failure_of(const json_t *measurement) {
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (text_is(json_get_text(measurement, "reason"), failures[i].reason))
            return failures[i].failure;
    return "RuntimeFailedConfig";
}

/* Kernel Tuner finds an entry by Python's spelling of its values. */
static json_t *key_of(const json_t *configuration, json_t *parameters) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(key);
    const char *name;
    json_t *values;
    json_object_foreach(parameters, name, values) {
        const json_t *value = json_object_get(configuration, name);
        const char *text = json_is_true(value)    ? "True"
                           : json_is_false(value) ? "False"
                                                  : define_text(&arena, value);
        buffer_format(&key, "%s%s", key.size ? "," : "", text);
    }
    return json_from_text(buffer_text(&key));
}

static json_t *entry_of(const json_t *measurement) {
    json_t *entry = json_copy(json_object_get(measurement, "configuration"));
    if (!measurement_is_timed(measurement)) {
        json_object_set_new(entry, "time", json_string(failure_of(measurement)));
        return entry;
    }
    json_object_set(entry, "time", json_object_get(measurement, "median_ms"));
    json_object_set(entry, "times", json_object_get(measurement, "samples_ms"));
    json_object_set_new(entry, "GFLOP/s", json_real(1000 * json_get_double(measurement, "tflops", NAN)));
    json_object_set(entry, "GB/s", json_object_get(measurement, "gb_per_s"));
    return entry;
}

static void write_header(const json_t *sweep, json_t *sizes, const char *device, Buffer *out) {
    json_t *parameters = json_object_get(sweep, "parameters"), *value;
    json_t *names = json_array(), *problem_size = json_array();
    const char *name;
    json_object_foreach(parameters, name, value) {
        json_array_append_new(names, json_string(name));
    }
    json_object_foreach(sizes, name, value) {
        json_array_append(problem_size, value);
    }
    json_auto_t *header =
        json_pack("{so sO so sO* so sO ss}", "device_name", json_from_string(device), "kernel_name",
                  json_object_get(sweep, "task"), "problem_size", problem_size, "sizes", sizes,
                  "tune_params_keys", names, "tune_params", parameters, "objective", "time");
    json_append(out, header);
    buffer_truncate(out, out->size - 1);
    buffer_append_string(out, ",\n\"cache\": {");
}

/* What the labels leave of one member: `value` is the only one seen, unless there are `several`. */
typedef struct {
    json_t *value;
    bool several;
} Choice;

static void choice_see(Choice *choice, json_t *value) {
    choice->several |= value && choice->value && !json_equal(choice->value, value);
    choice->value = choice->value ? choice->value : value;
}

/* A failure belongs to every device, and to every size when it has none. What was never decided, or passed
 * without a time, is left out, so that Kernel Tuner would measure it. */
static bool belongs(const json_t *measurement, const json_t *sizes, const char *device) {
    const json_t *own_sizes = json_object_get(measurement, "sizes");
    if (!json_object_get(measurement, "configuration") ||
        (sizes && own_sizes && !json_equal(sizes, own_sizes)))
        return false;
    return measurement_is(measurement, "failed") ||
           (measurement_is_timed(measurement) &&
            (device == NULL || text_is(json_get_text(measurement, "device"), device)));
}

static bool write_cache(const json_t *sweep, const json_t *measurements, const json_t *wanted_sizes,
                        const char *wanted_device, Buffer *out, Error *error) {
    SCOPED_BUFFER(entries);
    Choice sizes = {0}, device = {0};
    for (size_t i = 0; i < json_array_size(measurements); i++) {
        const json_t *measurement = json_array_get(measurements, i);
        if (!belongs(measurement, wanted_sizes, wanted_device))
            continue;
        choice_see(&sizes, json_object_get(measurement, "sizes"));
        choice_see(&device,
                   measurement_is_timed(measurement) ? json_object_get(measurement, "device") : NULL);
        json_auto_t *entry = entry_of(measurement);
        json_auto_t *key =
            key_of(json_object_get(measurement, "configuration"), json_object_get(sweep, "parameters"));
        buffer_append_string(&entries, entries.size ? ",\n" : "\n");
        json_append(&entries, key);
        buffer_append_string(&entries, ": ");
        json_append(&entries, entry);
    }
    if (entries.size == 0)
        return error_set(error, "the sweep has no times and no failures%s",
                         wanted_sizes || wanted_device ? " for those sizes and that device" : "");
    if (sizes.several || device.several)
        return error_set(error,
                         "a cache holds one size on one device, and the sweep has several: give the `%s`",
                         sizes.several ? "sizes" : "device");
    write_header(sweep, sizes.value, device.value ? json_string_value(device.value) : "unknown", out);
    buffer_append(out, buffer_text(&entries));
    buffer_append_string(out, "}\n}");
    return true;
}

TuningStatus cache_export(Store *store, const char *name, CacheLabels labels, Buffer *out, Error *error) {
    json_auto_t *sweep = NULL, *measurements = NULL, *sizes = NULL;
    if (labels.sizes && (sizes = sizes_parse(labels.sizes, error)) == NULL)
        return TUNING_INVALID;
    TuningStatus status = archive_get_sweep(store, name, &sweep, error);
    if (status != TUNING_OK ||
        (status = archive_measurements(store, name, &measurements, error)) != TUNING_OK)
        return status;
    return write_cache(sweep, measurements, sizes, labels.device, out, error) ? TUNING_OK : TUNING_INVALID;
}
