/* How long work says how far it is. A zeroed Progress tells nobody. */
#pragma once

#include <stdint.h>

typedef struct {
    /* Each phase of the work starts again with `done` at 0. */
    void (*report)(void *context, int64_t done, int64_t total);
    void *context;
} Progress;

static inline void progress_report(Progress progress, int64_t done, int64_t total) {
    if (progress.report)
        progress.report(progress.context, done, total);
}
