/* Kernel Tuner's cache files. One holds the times of one kernel, at one size, on one device.
 *
 * `kernel_name` is the task, and `problem_size` lists the sizes in the task's order. Kernel Tuner's `time` is
 * a mean and ours a median, so an import prefers `times`, and rescales `GFLOP/s` and `GB/s` to their median.
 * It reads a failure from `__error__` or `time`, and keeps it as its own reason. */
#pragma once

#include "base/buffer.h"
#include "server/tuning/archive.h"

/* A server has others to serve, so it takes less than the command, which takes the largest published caches.
 */
enum {
    CACHE_POSTED_MOST_BYTES = 64 << 20,
    CACHE_POSTED_MOST_VALUES = 1000000,
    CACHE_FILE_MOST_BYTES = 1 << 30,
    CACHE_FILE_MOST_VALUES = 32000000
};

/* Each may be NULL. `sizes` is written as "m=1024,n=512". */
typedef struct {
    const char *task, *sizes, *device;
} CacheLabels;

/* Adds the entries of a cache, or of a T4 file, to the sweep of that name, which is made if need be. The
 * labels replace the cache's own. An interrupted cache is read as far as it goes. */
TuningStatus cache_import(Store *store, const char *name, Text text, size_t most_values, CacheLabels labels,
                          Error *error);

/* The labels choose among the sweep's sizes and devices, and are needed where it has several. */
TuningStatus cache_export(Store *store, const char *name, CacheLabels labels, Buffer *out, Error *error);
