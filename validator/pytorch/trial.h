/* One attempt at a response in the PyTorch lane, as the server conducts it. Three workers take part, and all
 * that passes between them goes through the server:
 *
 *     reference  --- weights, inputs --->  response  --- calls -------->  extensions
 *     (Python)   <-- outputs ------------  (Python)  <-- operations ----  (C)
 *
 * The server sends a Python worker an `order`, which python/reference.py or python/response.py carries out.
 * Before its answer a worker may send messages with an `ask`:
 *
 *   piece    a blob for the other Python worker
 *   build    load_inline's arguments; answered with a `module` and its cubin, or with a built `library`
 *   kernel   Triton's PTX; answered with a `module` and its cubin
 *   call     of a module's function; the extensions' worker answers it, after any number of messages with an
 *            `operation`, of which Python answers those that `waits`
 *
 * A trial is over at the first error or gap among its findings, at a fault of ours, or when it must start
 * again. From then on the functions here do nothing, so their callers check only where it matters. */
#pragma once

#include "validator/pytorch/lane.h"

enum {
    MOST_LIBRARIES = 4
};

typedef struct {
    Errand errand;
    double allowed_ms; /* For each order, not counting the time that its asks take to serve. */
    double sent_at_ms;
    /* Of the last order: by the server's clock, and the part of that spent on serving asks. */
    double elapsed_ms, serving_ms;
    size_t call_count;
} Side;

/* An extension that only a real build can serve. */
typedef struct {
    json_t *request;
    Text bytes; /* Empty until it is built. */
} Library;

/* What one attempt leaves to the next. */
typedef struct {
    Library libraries[MOST_LIBRARIES];
    size_t library_count;
    unsigned skipped_cases;  /* A set of those that ended the reference. */
    bool response_has_ended; /* Once may be the machine's doing. */
} Lessons;

typedef struct {
    const Crew *crew;
    const LaneOrder *order;
    const Target *card; /* NULL without a GPU. */
    Lessons *lessons;
    Arena *arena;
    Findings *findings;
    Error *error;
    bool is_broken, must_restart;
    Side reference, response;
    Errand extensions;
    uint64_t random;
    int64_t awaited_bytes; /* Of the response's outputs. More is not passed on. */
    json_t *facts;         /* What the reference said of the card and the problem. */
    json_t *requests;      /* By module: what `build` was asked, or null for Triton's. */
    json_t *cases, *kernels, *launches, *benchmark;
    size_t planned_cases;
    double input_bytes, output_bytes; /* Of the calls that `launches` come from. */
    Buffer ptx;
} LaneTrial;

/* conversation.c */

bool trial_is_over(const LaneTrial *trial);

/* Takes on a fault of ours, which the trial's `error` names, and gives `succeeded`. */
bool trial_proceed(LaneTrial *trial, bool succeeded);

/* `details` may be NULL, and is taken over. The caller owns an answer, which is NULL when the trial is over.
 */
void side_order(LaneTrial *trial, Side *side, const char *order, json_t *details);
json_t *side_answer(LaneTrial *trial, Side *side);
json_t *side_ask(LaneTrial *trial, Side *side, const char *order, json_t *details);

/* Each is false when the trial is over. The caller owns the body that is received. */
bool side_send(LaneTrial *trial, Side *side, const Message *message);
bool side_receive(LaneTrial *trial, Side *side, Arena *arena, Message *message);

/* modules.c: each serves the ask of its name. */

void serve_build(LaneTrial *trial, const Message *ask);
void serve_kernel(LaneTrial *trial, const Message *ask);
void serve_call(LaneTrial *trial, const Message *ask);

/* cases.c */

typedef struct {
    const char *inputs;    /* One of the kinds in python/inputs.py. */
    int64_t most_compared; /* Elements of each output. */
    bool is_checked;       /* Against float64, and for changed inputs. Otherwise it is timed. */
    bool drops_launches, times_launches;
    double reference_gate_ms, response_gate_ms; /* How long the stream is held, while the work is queued. */
} LaneRun;

typedef struct {
    json_t *reference, *response, *comparison; /* The workers' answers. */
    double reference_ms;                       /* By the server's clock. */
} LaneOutcome;

#define SCOPED_OUTCOME(name) LaneOutcome name __attribute__((cleanup(outcome_release))) = {0}
void outcome_release(LaneOutcome *outcome);

/* Calls both models on new inputs. True when their outputs agree. */
bool trial_run(LaneTrial *trial, const LaneRun *run, LaneOutcome *outcome);

/* Reports a run whose outputs do not agree, or in which no kernel of the response's was launched. */
void trial_judge_run(LaneTrial *trial, const LaneRun *run, const LaneOutcome *outcome);

void trial_set_up(LaneTrial *trial);
void trial_check_cases(LaneTrial *trial);
void trial_check_that_kernels_matter(LaneTrial *trial);

/* benchmark.c */
void trial_benchmark(LaneTrial *trial);
