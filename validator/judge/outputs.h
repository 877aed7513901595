/* The second half of a call: what the candidate gave, held against the task's reference. */
#pragma once

#include "validator/judge/call.h"

typedef struct {
    Bench *bench;
    Engine *engine;
    Arena *arena;
    const Case *chosen;
    CallOutcome *outcome;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    int64_t elements[TASK_MOST_ARGUMENTS];
    uint64_t expected[TASK_MOST_ARGUMENTS];
    bool has_expected;
} Call;

/* Makes a gap of an allocation that gave address 0. */
RunStatus call_require_room(Call *call, RunStatus status, uint64_t address, const char *name);

/* Runs the reference, and sets the outcome's `share_right` and `relative_error`. */
RunStatus outputs_check(Call *call, const CallReport *report);

/* What can be told of the outputs when only a few blocks ran. */
RunStatus outputs_check_sample(Call *call, const CallReport *report);

/* Releases the reference's answers, or keeps them for later candidates. */
RunStatus outputs_release_expected(Call *call);
