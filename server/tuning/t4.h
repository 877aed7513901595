/* T4, the results format that Kernel Tuner shares with other tuners. It names no kernel, size or device. */
#pragma once

#include <jansson.h>

#include "base/error.h"

bool t4_recognises(const json_t *file);

/* The same results in the shape of a Kernel Tuner cache, with times in milliseconds. It empties `file` as
 * it goes, so that a large one is not in memory twice. */
json_t *t4_to_cache(json_t *file, Error *error);
