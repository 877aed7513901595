/* How a sweep stands: its fastest configurations for each size and device, and each one that failed. */
#pragma once

#include "server/tuning/archive.h"
#include "server/tuning/report.h"

/* The Sweep of schema/openapi.json. A `top` of 0 ranks every configuration. */
TuningStatus standings_of(Store *store, const char *name, size_t top, json_t **standings, Error *error);

void standings_write(const json_t *standings, ReportFormat format, Buffer *out);

/* Every sweep of the store. */
bool standings_write_list(Store *store, ReportFormat format, Buffer *out, Error *error);
