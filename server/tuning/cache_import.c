#include "server/tuning/cache.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/json.h"
#include "server/records/lenient_json.h"
#include "server/tuning/t4.h"

enum {
    MOST_PARAMETERS = 128,
    MOST_VALUES = 1024
};

/* Kernel Tuner writes the two closing braces only when it ends well. */
static json_t *parse_unfinished(Text text, size_t most_values) {
    SCOPED_BUFFER(closed);
    text = text_trim(text);
    buffer_append(&closed, text_slice(text, 0, text.size - text_ends_with(text, ",")));
    buffer_append_string(&closed, "}}");
    return lenient_json_parse_large(buffer_text(&closed), most_values, &(Error){0});
}

static json_t *parse_cache(Text text, size_t most_values, Error *error) {
    json_auto_t *file = lenient_json_parse_large(text, most_values, error);
    if (file == NULL)
        return parse_unfinished(text, most_values);
    return t4_recognises(file) ? t4_to_cache(file, error) : json_incref(file);
}

static int compare_times(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* An entry's `time` is the mean of its `times`. We rank by the median, where there are samples for one. */
static void add_times(json_t *measurement, const json_t *entry) {
    SCOPED_ARENA(arena);
    json_t *samples = json_object_get(entry, "times");
    double *times = ARENA_ARRAY(&arena, double, json_array_size(samples) + 1);
    double time = json_get_double(entry, "time", 0), median = time, sum = 0, squares = 0;
    size_t count = 0;
    for (; json_number_value(json_array_get(samples, count)) > 0; count++)
        sum += times[count] = json_number_value(json_array_get(samples, count));
    if (count > 0 && count == json_array_size(samples)) {
        qsort(times, count, sizeof *times, compare_times);
        median = (times[(count - 1) / 2] + times[count / 2]) / 2;
        double mean = sum / (double)count;
        for (size_t i = 0; i < count; i++)
            squares += (times[i] - mean) * (times[i] - mean);
        json_object_set_new(measurement, "min_ms", json_real(times[0]));
        json_object_set_new(measurement, "max_ms", json_real(times[count - 1]));
        json_object_set_new(measurement, "cv_percent",
                            json_real(100 * sqrt(squares / (double)(count - 1)) / mean));
        json_object_set(measurement, "samples_ms", samples);
    }
    /* json_real gives NULL for NaN, which sets nothing. */
    json_object_set_new(measurement, "median_ms", json_real(median));
    json_object_set_new(measurement, "tflops",
                        json_real(json_get_double(entry, "GFLOP/s", NAN) / 1000 * time / median));
    json_object_set_new(measurement, "gb_per_s",
                        json_real(json_get_double(entry, "GB/s", NAN) * time / median));
}

static bool add_outcome(json_t *measurement, const json_t *entry, const char *objective, Error *error) {
    const char *failure = json_get_string(
        entry, "__error__", json_get_string(entry, "time", json_get_string(entry, objective, NULL)));
    if (failure && isdigit((unsigned char)*failure))
        return error_set(error, "its time is a number in quotes");
    json_object_set_new(measurement, "status", json_string(failure ? "failed" : "passed"));
    if (failure)
        json_object_set_new(measurement, "reason", json_string(failure));
    else if (json_get_double(entry, "time", 0) > 0)
        add_times(measurement, entry);
    else
        return error_set(error, "it has neither a `time` above 0 nor a failure");
    return true;
}

static bool add_configuration(json_t *measurement, const json_t *entry, json_t *parameters, Error *error) {
    SCOPED_ARENA(arena);
    json_auto_t *configuration = json_object();
    const char *name;
    json_t *values;
    json_object_foreach(parameters, name, values) {
        if (json_object_set(configuration, name, json_object_get(entry, name)) != 0)
            return error_set(error, "it has no value for a parameter");
    }
    json_object_set_new(measurement, "name", json_from_string(assignments_text(&arena, configuration)));
    json_object_set(measurement, "configuration", configuration);
    return true;
}

/* Our own caches name their sizes. Kernel Tuner's `problem_size` is a number or a list. */
static json_t *sizes_of(const json_t *cache) {
    static const char *const axes[] = {"x", "y", "z"};
    json_t *size = json_object_get(cache, "problem_size");
    if (json_is_object(json_object_get(cache, "sizes")))
        return json_incref(json_object_get(cache, "sizes"));
    if (json_array_size(size) == 0 || json_array_size(size) > COUNT_OF(axes))
        return json_pack("{sO*}", axes[0], size);
    json_t *sizes = json_object();
    for (size_t i = 0; i < json_array_size(size); i++)
        json_object_set(sizes, axes[i], json_array_get(size, i));
    return sizes;
}

static json_t *parameters_of(const json_t *cache) {
    const json_t *names = json_object_get(cache, "tune_params_keys");
    json_t *parameters = json_object();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_t *values = name ? json_object_get(json_object_get(cache, "tune_params"), name) : NULL;
        if (json_is_array(values) && json_array_size(values) <= MOST_VALUES && i < MOST_PARAMETERS)
            json_object_set(parameters, name, values);
    }
    return parameters;
}

/* `shared` has the members that all the measurements have. */
static bool read_entries(const json_t *cache, json_t *parameters, json_t *shared, json_t *measurements,
                         Error *error) {
    json_t *entries = json_object_get(cache, "cache"), *entry;
    if (!json_is_object(entries) || json_object_size(parameters) == 0 ||
        json_object_size(parameters) != json_array_size(json_object_get(cache, "tune_params_keys")))
        return error_set(error,
                         "a cache must have `cache`, up to %d `tune_params_keys`, and for each a list of up "
                         "to %d values in `tune_params`",
                         MOST_PARAMETERS, MOST_VALUES);
    if (json_object_size(entries) > ARCHIVE_MOST_MEASUREMENTS)
        return error_set(error, "the cache has more than the limit of %d entries", ARCHIVE_MOST_MEASUREMENTS);
    size_t position = 0;
    const char *key;
    json_object_foreach(entries, key, entry) {
        json_t *measurement = json_copy(shared);
        json_array_append_new(measurements, measurement);
        position++;
        if (!add_configuration(measurement, entry, parameters, error) ||
            !add_outcome(measurement, entry, json_get_string(cache, "objective", "time"), error))
            return error_prefix(error, "entry %zu of the cache", position);
    }
    return true;
}

TuningStatus cache_import(Store *store, const char *name, Text text, size_t most_values, CacheLabels labels,
                          Error *error) {
    json_auto_t *cache = parse_cache(text, most_values, error);
    if (cache == NULL) {
        error_format_context(error, "cannot read the cache");
        return TUNING_INVALID;
    }
    json_t *sizes = labels.sizes ? sizes_parse(labels.sizes, error) : sizes_of(cache);
    if (sizes == NULL)
        return TUNING_INVALID;
    json_t *task =
        json_from_string(labels.task ? labels.task : json_get_string(cache, "kernel_name", "kernel"));
    json_t *device =
        json_from_string(labels.device ? labels.device : json_get_string(cache, "device_name", "unknown"));
    json_auto_t *shared =
        json_pack("{so so sb so}", "task", task, "sizes", sizes, "pinned", true, "device", device);
    json_auto_t *parameters = parameters_of(cache), *measurements = json_array();
    if (!read_entries(cache, parameters, shared, measurements, error))
        return TUNING_INVALID;
    json_auto_t *identity = json_pack("[O O O]", task, device, json_object_get(cache, "tune_params_keys"));
    SCOPED_BUFFER(identity_text);
    json_append(&identity_text, identity);
    json_auto_t *definition =
        json_pack("{sO sb sO ss}", "task", task, "imported", true, "parameters", parameters, "fingerprint",
                  sha256_of(buffer_text(&identity_text)).hex);
    return archive_put_sweep(store, name, definition, measurements, error);
}
