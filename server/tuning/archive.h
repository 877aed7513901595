/* Sweeps and measurements in the store. */
#pragma once

#include "server/store/filter.h"
#include "server/store/store.h"
#include "server/tuning/measurement.h"

enum {
    ARCHIVE_MOST_MEASUREMENTS = 250000
};

/* Whose fault a failure is, which decides an exit status or an HTTP one. */
typedef enum {
    TUNING_OK,
    TUNING_INVALID,
    TUNING_NOT_FOUND,
    TUNING_CONFLICT,
    TUNING_FAULT,
} TuningStatus;

/* Stores a sweep's `definition` under a name, with its imported measurements or NULL. The name must be free,
 * or that of a sweep with the same `fingerprint`; its `parameters` then gain the new values. */
TuningStatus archive_put_sweep(Store *store, const char *name, const json_t *definition,
                               const json_t *imported, Error *error);

/* The definition, with `name` and `created_at`. */
TuningStatus archive_get_sweep(Store *store, const char *name, json_t **sweep, Error *error);

/* Each of them, newest first, with its `total` and `pending`. */
json_t *archive_list_sweeps(Store *store, Error *error);

/* The number of the sweep's last candidate that has a job, or 0, and how many have. */
bool archive_pending(Store *store, const char *name, int64_t *last, int64_t *count, Error *error);

/* `selection` is the name of a sweep or a run, or conditions such as "model=small,task=matmul". */
bool archive_read_selection(Filter *filter, const char *selection, Error *error);
TuningStatus archive_measurements(Store *store, const char *selection, json_t **measurements, Error *error);
