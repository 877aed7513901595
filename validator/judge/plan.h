/* Which calls a candidate gets: the task's cases with the record's pinned sizes put in. */
#pragma once

#include "validator/task/task.h"

typedef enum {
    SCALE_SMALL,  /* The task's own small cases: running out of time on one is the candidate's fault. */
    SCALE_MEDIUM, /* Made larger by pinned sizes, yet worth trying in full on the CPU engine. */
    SCALE_LARGE,
} Scale;

typedef struct {
    Sizes sizes;
    size_t pattern;
    Scale scale;
    bool edits_last_data; /* Its inputs are the last call's, but for a few elements. */
    bool leaves_output;   /* The next call finds this answer in its output. */
    uint64_t
        kept_key; /* When not 0, its inputs come from this, and its answer is kept for later candidates. */
} Case;

typedef struct {
    Case *items;
    size_t count;
} Cases;

typedef struct {
    Cases small, large, repeats; /* `small` has the medium ones too. */
    Case benchmark;
} Plan;

/* The least that the task must do at some sizes. */
typedef struct {
    double flops, input_bytes, output_bytes;
} Workload;

/* `generous` lets the CPU engine try larger cases in full, for when no GPU follows it. */
bool plan_cases(Arena *arena, const Task *task, const Sizes *pinned, bool generous, Plan *plan, Error *error);

Workload workload_of(const Task *task, const Sizes *sizes);
