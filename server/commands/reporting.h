/* What `tune`, `sweep` and `compare` share: the choice of a format, and where a report goes. */
#pragma once

#include "server/commands/arguments.h"
#include "server/tuning/standings.h"

/* --format and --out. */
extern const Option report_options[];

/* --top, for a sweep. */
extern const Option standings_options[];

/* Without --format: by the ending of --out, or a table for a terminal, or else `fallback`. */
ReportFormat reporting_format(const Arguments *arguments, ReportFormat fallback);

/* Every file that the command may read, and then NULL. No output may take the place of one. */
const char **reporting_inputs(const Arguments *arguments);

/* To --out, or standard output. */
bool reporting_put(const Arguments *arguments, Text report, Error *error);

/* Writes the sweep's standings, and gives them. */
TuningStatus reporting_put_standings(const Arguments *arguments, Store *store, const char *name,
                                     json_t **standings, Error *error);

int reporting_exit_status(TuningStatus status);
