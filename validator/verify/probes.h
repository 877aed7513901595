/* The kernels that put a task to the test. */
#pragma once

#include "validator/task/task.h"

typedef enum {
    PROBE_HONEST, /* Must be judged correct. */
    PROBE_FAULTY, /* Must be caught by its output. */
    PROBE_MUTANT, /* Should be caught, unless the change is harmless. */
} ProbeKind;

typedef struct {
    ProbeKind kind;
    const char *name;
    Text source;
} Probe;

typedef struct {
    Probe *items;
    size_t count;
} Probes;

/* Adds the honest and the faulty probes. The first is the baseline, or the rounded reference without one. */
bool probes_add(Arena *arena, const Task *task, Probes *probes, Error *error);

/* Adds a copy of the baseline for each of its mutations. */
bool probes_add_mutants(Arena *arena, const Task *task, Probes *probes, Error *error);
