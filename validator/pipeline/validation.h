/* One record on its way through the pipeline:
 *
 *     read -> build -> execute (the CPU engine, then the GPU) -> result
 *
 * What that leaves undecided may go through the PyTorch lane. Each step returns false for a fault of ours,
 * and puts what it learns of the candidate here. */
#pragma once

#include "validator/pipeline/build.h"
#include "validator/pipeline/cards.h"
#include "validator/pipeline/memo.h"
#include "validator/pytorch/lane.h"
#include "validator/validator.h"

struct Validator {
    Toolkit toolkit;
    Catalogue *catalogue;
    Policy *policy;
    const Target *target;
    Crew crew;
    json_t *machine; /* The probe's answer. */
    Cards *cards;    /* NULL without a GPU. */
    Lane *lane;      /* NULL without a Python. */
    Memo *task_code; /* Built references and baselines, and the baselines' times. */
    Memo *readings, *examinations;
    char nvrtc[16];
    RunFunction *delegate;
    void *delegate_context;
};

typedef struct {
    Validator *validator;
    Arena *arena;
    const json_t *record;
    bool urgent;
    const Task *task; /* NULL when there is none. */
    const Target *target;
    Sizes pinned;
    const json_t *defines; /* The record's, or NULL. */
    Findings findings;
    json_t *reading; /* The reader's answer. */
    double read_ms;
    /* What building and running showed: the members of a result that depend on the source alone, with
     * `compile_execute_ms` and `benchmark_ms`. NULL when the response never got that far. */
    json_t *examination;
    Text ptx;
    uint64_t seed;
    Errand screen;
    bool is_in_pytorch_lane;
} Validation;

/* record.c: finds the record's task, target and sizes. */
bool validation_admit(Validation *validation, Error *error);

/* record.c: the syntax and API stages. */
bool validation_read(Validation *validation, Error *error);

/* examine.c: the compile-execute and benchmark stages, or their outcome for the same source before. */
bool validation_examine(Validation *validation, bool afresh, Error *error);

/* execute.c: runs a build on the engines, and sets `engine`, `ran_on`, `coverage`, `cases`, `launches`,
 * `work`, `benchmark` and `benchmark_ms` in `examination`. */
bool validation_execute(Validation *validation, const BuildOrder *order, Build *build, Findings *findings,
                        Error *error);

/* execute.c: a BuildOrder's `when_translated`, whose context is the validation. Starts its `screen`. */
void validation_start_screen(void *context, const Build *build);

/* task_code.c: `function` is "reference" or "solve". The build must be released. */
bool validation_task_code(Validation *validation, const char *function, Build *build, Error *error);

/* task_code.c: 0 until the task's baseline has been timed at the record's sizes. */
double validation_baseline_ms(Validation *validation);
void validation_keep_baseline_ms(Validation *validation, double ms);

/* task_code.c: a key for what depends on the task, the target, `kind` and `detail`, which it takes over. */
Sha256 validation_key(const Validation *validation, const char *kind, json_t *detail);

/* result.c */
json_t *validation_result(Validation *validation);
