/* The validator: a record in, a result out. All that reads a response, or runs what came from one, does so in
 * a confined worker. Any number of threads may use one validator at once. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "validator/task/catalogue.h"
#include "validator/verdict/policy.h"

typedef struct Validator Validator;

typedef enum {
    ENGINE_AUTO,
    ENGINE_GPU,
    ENGINE_CPU,
} EngineChoice;

/* Each string may be NULL, for the default. */
typedef struct {
    EngineChoice engine;
    const char *target;
    const char *tasks_directory;
    const char *policy_path;
    const char *cuda_root;
    const char *python; /* "auto", "none", or an interpreter that has PyTorch. */
    bool starts_python; /* At once, and not when the first record needs it. */
    int jobs;           /* How many threads will call validator_run. */
    bool accepts_no_landlock;
    /* It needs no toolkit, sandbox or card, and leaves validator_run to validator_delegate. */
    bool only_admits;
} ValidatorOptions;

/* Workers are this program started again. So main() begins by calling this, which never returns in a worker.
 */
void validator_serve_if_worker(int argc, char **argv);

/* Fails without a toolkit, without seccomp or Landlock, and for ENGINE_GPU without a card. */
Validator *validator_new(const ValidatorOptions *options, Error *error);
void validator_free(Validator *validator);

/* Whether the record is one that can be given a result: it has a `response`, and its `task`, `target`,
 * `sizes` and `launch` are known and well formed. It is quick, and does not read the response. */
bool validator_admits(Validator *validator, const json_t *record, Error *error);

typedef struct {
    json_t *result; /* docs/results.md, less the members that come from the record or the store. */
    Buffer source;  /* As extracted. */
    Buffer ptx;     /* Of the kernels. */
} Verdict;

typedef enum {
    RUN_URGENTLY = 1 << 0, /* Ahead of others at the GPU. */
    RUN_AFRESH = 1 << 1, /* Even when the same source was run before, for the same task, sizes and target. */
} RunManner;

/* Runs the four stages, and returns when they are done. `manner` is a set of RunManner. False is a fault of
 * the service, which says nothing about the candidate and is worth another try. */
bool validator_run(Validator *validator, const json_t *record, unsigned manner, Verdict *verdict,
                   Error *error);
void verdict_free(Verdict *verdict);

/* Has `run` do the work of validator_run. Call it before any thread uses the validator. */
typedef bool RunFunction(void *context, const json_t *record, unsigned manner, Verdict *verdict,
                         Error *error);
void validator_delegate(Validator *validator, RunFunction *run, void *context);

/* Has `note` called, in the record's thread, when a build turns out long and when it is over. Call it before
 * any thread uses the validator. */
typedef void LongBuildFunction(void *context, const json_t *record, bool is_under_way);
void validator_watch_builds(Validator *validator, LongBuildFunction *note, void *context);

/* False while a lost GPU makes work wait. */
bool validator_ready(Validator *validator);

/* `ready`, `engine`, `target`, `devices` [{`name`, `arch`, `memory_bytes`, `state`, `busy_seconds`}],
 * `sandbox` {`seccomp`, `landlock`, `no_new_privs`}, `toolkit` {`nvrtc`, `driver`}, `worker_restarts`, and
 * with a Python `pytorch` {`version`, `engine`}. */
json_t *validator_health(Validator *validator);

Catalogue *validator_catalogue(Validator *validator);
const Policy *validator_policy(const Validator *validator);
const char *validator_target(const Validator *validator);
