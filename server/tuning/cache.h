/* Kernel Tuner's cache files. One holds the times of one kernel, at one size, on one device. */
#pragma once

#include "base/buffer.h"
#include "server/tuning/archive.h"

enum {
    CACHE_MOST_BYTES = 256 << 20
};

/* Each may be NULL. `sizes` is written as "m=1024,n=512". */
typedef struct {
    const char *task, *sizes, *device;
} CacheLabels;

/* Adds a cache's entries to the sweep of that name, which is made if need be. The labels replace the cache's
 * own. An interrupted cache is read as far as it goes. */
TuningStatus cache_import(Store *store, const char *name, Text text, CacheLabels labels, Error *error);

/* The labels choose among the sweep's sizes and devices, and are needed where it has several. */
TuningStatus cache_export(Store *store, const char *name, CacheLabels labels, Buffer *out, Error *error);
