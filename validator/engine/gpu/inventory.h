/* The cards that the driver finds. */
#pragma once

#include <jansson.h>

#include "validator/engine/gpu/driver.h"

/* {"driver": "13.0", "cards": [{"name", "major", "minor", "memory_bytes"}]}, or NULL when no card can be
 * used. */
json_t *driver_describe(const Driver *driver, Error *error);
