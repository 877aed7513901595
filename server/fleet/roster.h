/* The workers that a fleet's server has heard from lately. Any thread may use a roster. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/text.h"

typedef struct Roster Roster;

/* A worker is forgotten after `patience_ms` of silence. */
Roster *roster_new(double patience_ms);
void roster_free(Roster *roster);

/* Takes what is well formed of a worker's report. True when the worker is new, or newly ready. */
bool roster_hear(Roster *roster, Text report);

void roster_forget_silent(Roster *roster);

/* How many records of the target the ready workers take at once; of any target, for NULL. */
int64_t roster_jobs(Roster *roster, const char *target);

/* Sets `workers`, `devices`, `engine` and `worker_restarts` of GET /healthz. */
void roster_describe(Roster *roster, json_t *health);
