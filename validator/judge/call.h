/* One call of a launcher: fresh inputs in, and its outputs held against the reference. */
#pragma once

#include "validator/judge/judge.h"
#include "validator/judge/plan.h"

/* What lasts from one call to the next. */
typedef struct {
    Testbed *testbed;
    const Task *task;
    Launcher *reference; /* NULL leaves the outputs unchecked. */
    uint64_t random;     /* The state that every call's seeds come from. */
    uint64_t most_read_back;
    uint64_t last_data_seed;
    uint64_t left_outputs[TASK_MOST_ARGUMENTS];
} Bench;

typedef struct {
    RunStatus status;
    Findings findings; /* This call's alone. */
    bool finished;     /* The launcher returned and its kernels ended. */
    bool passed;
    double share_right, relative_error;
    size_t launch_count;
    int read_back_line;
    CallFacts facts;
    json_t *launches; /* When `lists_launches`. The caller owns it. */
} CallOutcome;

typedef struct {
    CallMode mode;
    bool lists_launches; /* With counters, on the CPU engine. */
} CallOptions;

/* After RUN_BROKEN the engine's `error` says why. The outcome's findings live in `arena`. */
void call_case(Bench *bench, Arena *arena, Launcher *launcher, const Case *chosen, CallOptions options,
               CallOutcome *outcome);

/* Releases the outputs that the last call left for a next one. */
void bench_clear(Bench *bench);
