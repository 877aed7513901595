/* A folder in $TMPDIR that does not outlive its process for long, however that ends. The process holds a lock
 * on it, and whoever makes the next one removes those that nobody holds. */
#pragma once

#include <limits.h>

#include "base/error.h"

typedef struct {
    char path[PATH_MAX]; /* Absolute, or empty when there is no folder. */
    int lock;
} Scratch;

bool scratch_make(Scratch *scratch, Error *error);

/* Does nothing for a zeroed Scratch. */
void scratch_remove(Scratch *scratch);
