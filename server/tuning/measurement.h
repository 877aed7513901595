/* What rankings, caches and comparisons know of a candidate, or of an entry in an imported cache.
 *
 * A measurement is an object: `id`, `name`, `task`, `configuration`, `sizes`, `pinned`, `device`, `status`,
 * `tier`, `reason`, `message`, `max_relative_error`, `cached`, and the figures of a result's `benchmark`. A
 * member that does not apply is left out. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"

/* `record` needs only its `id`, `defines` and `sizes`. */
json_t *measurement_of(const json_t *record, const json_t *result);

/* `status` is "passed", "failed", "unverified", "pending" or "error". */
bool measurement_is(const json_t *measurement, const char *status);

/* Whether it passed and has a time that may be ranked. */
bool measurement_is_timed(const json_t *measurement);

/* Equal for two measurements of one thing: the same configuration or record, task and pinned sizes. */
const char *measurement_subject(Arena *arena, const json_t *measurement);

/* An object of arrays: one for each task and sizes, in the order of their first members. The keys are the
 * same for any set of measurements. */
json_t *measurements_by_problem(const json_t *measurements);

/* Those that were timed, fastest first. */
json_t *measurements_ranked(const json_t *measurements);

/* Adds `total`, `timed` and a count for each status to `object`. */
void measurements_count(const json_t *measurements, json_t *object);

/* Copies the members that `names` lists, with spaces between, as far as the measurement has them. */
json_t *measurement_part(const json_t *measurement, const char *names);

/* The largest `max_relative_error` in an array of measurements or of cases; NaN when none has one. */
double largest_error(const json_t *items);

/* Takes `parts`, and gives JSON in which the order of an object's members makes no difference. Stored sweeps
 * have a hash of this text, so its form must stay. */
const char *sorted_key(Arena *arena, json_t *parts);

/* "m=64 n=32" for a configuration or sizes, and the reverse for "m=64,n=32". */
const char *assignments_text(Arena *arena, const json_t *object);
json_t *sizes_parse(const char *text, Error *error);
