/* One record on its way through the pipeline:
 *
 *     read -> build -> execute (the CPU engine, then the GPU) -> result
 *
 * A Python program builds its kernels as it runs. Each step returns false for a fault of ours,
 * and puts what it learns of the candidate here. */
#pragma once

#include <semaphore.h>

#include "validator/pipeline/build.h"
#include "validator/pipeline/cards.h"
#include "validator/pipeline/examination.h"
#include "validator/pipeline/memo.h"
#include "validator/pipeline/python.h"
#include "validator/validator.h"

enum {
    DECIDING_STEPS = 400 * 1000 * 1000 /* The CPU engine's budget where no card follows it. */
};

struct Validator {
    Toolkit toolkit;
    Catalogue *catalogue;
    Policy *policy;
    const Target *target;
    Crew crew;
    json_t *machine; /* The probe's answer. */
    Cards *cards;    /* NULL without a GPU. */
    Python *python;  /* NULL without one. */
    Memo *task_code; /* Built references and baselines, the baselines' times, and problems' sizes. */
    Memo *readings, *examinations, *modules;
    char nvrtc[16];
    sem_t heavy_builds; /* The turns that are free. */
    LongBuildFunction *long_build;
    void *long_build_context;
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
    Examination *examination; /* NULL when the response never got that far. */
    bool is_cached;
    Text ptx;
    uint64_t seed;
    Errand screen;
    const NativeProgram *offered_hosts;
    json_t *held; /* What the structs here borrow from. */
} Validation;

/* record.c: finds the record's task, target and sizes. */
bool validation_admit(Validation *validation, Error *error);

/* record.c: the syntax and API stages. */
bool validation_read(Validation *validation, Error *error);

/* examine.c: the compile-execute and benchmark stages, or their outcome for the same source before. */
bool validation_examine(Validation *validation, bool afresh, Error *error);

/* record.c: what the reading found. */
bool validation_has_program(const Validation *validation);
bool validation_has_problem(const Validation *validation);
const char *validation_precision(const Validation *validation);

/* examine.c: keeps the value until the validation ends. It takes it over, and gives it back. */
json_t *validation_hold(Validation *validation, json_t *value);

/* examine.c: a trial of the record's task, if that is its problem, with no candidate yet. */
Trial validation_trial(const Validation *validation, unsigned parts);

/* examine.c: sets the examination's evidence and engine. */
void validation_conclude(Validation *validation, const Trials *trials, Findings *findings);

/* native.c: builds by the fast path, and by nvcc when that fails or the order is native. The order says
 * afterwards which it was. The build must be zeroed or valid. */
bool validation_build(Validation *validation, BuildOrder *order, Build *build, Findings *findings,
                      Error *error);
void order_native(BuildOrder *order);

/* native.c: whether interpreted host code met something that native host code may have. */
bool findings_need_native(const Findings *findings);

/* native.c: has PyTorch's builder carry out the order, which it takes over, or recalls its answer. */
bool validation_build_with_pytorch(Validation *validation, json_t *order, Message *answer, Findings *findings,
                                   Error *error);

/* hosts.c: lets judges ask for the program. NULL for an empty one. */
const NativeProgram *validation_offer_host(Validation *validation, Text executable);

typedef struct {
    bool (*serve)(void *context, const Message *ask, Error *error);
    void *context;
} AskServer;

/* hosts.c: errand_receive, for a judge. It serves asks for hosts, and leaves others to `server`, if any. */
bool validation_await_judge(Validation *validation, Errand *judge, const AskServer *server, Message *answer,
                            Findings *findings, Error *error);

/* program.c: runs the reading's Python on the engines, or else a launcher that calls ATen's operators. */
bool validation_run_program(Validation *validation, const Build *launcher, Findings *findings, Error *error);

/* execute.c: runs a launcher's build on the engines. */
bool validation_execute(Validation *validation, const BuildOrder *order, Build *build, Findings *findings,
                        Error *error);

/* execute.c: a BuildOrder's `when_translated`, whose context is the validation. Starts its `screen`. */
void validation_start_screen(void *context, const Build *build);

/* task_code.c: `function` is "reference" or "solve". The build must be released. */
bool validation_task_code(Validation *validation, const char *function, Build *build, Error *error);

/* task_code.c: gives the trial the time of the task's baseline, or else the baseline to time, whose time is
 * then kept. The build must be released. */
bool validation_add_baseline(Validation *validation, Trial *trial, Build *baseline, Error *error);
void validation_keep_baseline(Validation *validation, const Trial *trial, const Evidence *evidence);

/* task_code.c: a key for what depends on the task, the target, `kind` and `detail`, which it takes over. */
Sha256 validation_key(const Validation *validation, const char *kind, json_t *detail);

/* result.c */
json_t *validation_result(Validation *validation);
