/* A task as the judge's problem. Its inputs are made on the engine, and so are its reference's answers. */
#pragma once

#include "validator/judge/call.h"

typedef struct {
    Problem problem;
    Testbed *testbed;
    const Trial *trial;
    const Task *task;
    Launcher *reference; /* NULL in a trial that compares nothing. */
    uint64_t random;     /* The state that every call's seeds come from. */
    uint64_t last_data_seed;
    uint64_t left_outputs[TASK_MOST_ARGUMENTS];
    /* Of the call in progress. */
    uint64_t
        kept_key; /* When not 0, its inputs come from this, and its answer is kept for later candidates. */
    int64_t elements[TASK_MOST_ARGUMENTS];
    uint64_t before[TASK_MOST_ARGUMENTS]; /* What the outputs that are updated in place started as. */
    uint64_t expected[TASK_MOST_ARGUMENTS];
    bool has_expected;
} TaskProblem;

/* There is a problem to free however it ends. */
RunStatus task_problem_new(Arena *arena, Testbed *testbed, const Trial *trial, Problem **problem);

/* plan.c: the task's cases with the record's pinned sizes put in. `generous` lets the CPU engine try larger
 * cases in full, for when no GPU follows it. */
bool plan_cases(Arena *arena, const Task *task, const Sizes *pinned, bool generous, Plan *plan, Error *error);

/* outputs.c: runs the reference, and compares. */
RunStatus outputs_check(TaskProblem *own, Call *call);

/* outputs.c: runs the reference, which stores its answers at `expected`. */
RunStatus outputs_compute_expected(TaskProblem *own, Call *call);

/* spot_check.c: compares parts of the output of this argument, whose elements are at `address`. It gives
 * RUN_UNCOVERED where that decides nothing. */
RunStatus spot_check(TaskProblem *own, Call *call, size_t index, uint64_t address);

/* outputs.c: what can be told of the outputs when only a few blocks ran. */
RunStatus outputs_check_sample(TaskProblem *own, Call *call);

/* outputs.c: releases the reference's answers, or keeps them for later candidates. */
RunStatus outputs_release_expected(TaskProblem *own);
