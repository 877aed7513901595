/* One call of a candidate on one case, and the two parties to it:
 *
 *     problem.pose -> candidate.run -> problem.check -> candidate.finish -> problem.clear */
#pragma once

#include "validator/judge/judge.h"
#include "validator/judge/plan.h"
#include "validator/judge/share.h"

typedef struct Problem Problem;
typedef struct Candidate Candidate;

typedef struct {
    CallMode mode;
    bool lists_launches; /* With counters, when the call is sampled. */
    bool drops_launches; /* The program's kernels do nothing. */
    bool is_unchecked;
    bool is_warm_up;
    size_t run; /* Its number from 1 among a benchmark's runs, or 0. */
} CallOptions;

typedef struct {
    RunStatus status;
    Findings findings;     /* This call's alone. */
    const char *undefined; /* Why the problem has no answer on this case. */
    bool finished;         /* The candidate returned and its kernels ended. */
    bool passed;
    double share_right, relative_error;
    size_t launch_count;
    Launches launches; /* When `lists_launches`. */
    int read_back_line;
    CallFacts facts;
    Division division;
    double free_read_back_bytes; /* That host code may read back whatever the inputs' size. */
    double pytorch_ms; /* The part of the call's time that was not in the candidate's own kernels. */
    /* For a program, by the judge's own clock: the call's time, and how much of that is to be expected. */
    double outside_ms, outside_slack_ms;
} CallOutcome;

typedef struct {
    Testbed *testbed;
    Engine *engine;
    Arena *arena;
    Candidate *candidate;
    const Case *chosen;
    CallOptions options;
    uint64_t most_read_back;
    /* The problem sets either a seed, from which a program makes its inputs, or arguments on the engine. */
    uint64_t seed;
    CallArgument arguments[TASK_MOST_ARGUMENTS];
    size_t argument_count;
    CallReport report;
    CallOutcome *outcome;
} Call;

typedef struct {
    RunStatus (*pose)(Problem *problem, Call *call);
    /* Sets the outcome's `share_right` and `relative_error`, and reports what is wrong. */
    RunStatus (*check)(Problem *problem, Call *call);
    RunStatus (*clear)(Problem *problem, Call *call);
    /* Ends a series of calls that lean on each other. */
    void (*rest)(Problem *problem);
    /* After a first call that was wrong, removes what may be the problem's doing. False when it cannot. */
    bool (*reconcile)(Problem *problem, Candidate *candidate);
    /* The baseline's median on the benchmark's case, or 0 when there is none. */
    double (*time_baseline)(Problem *problem, Call *like);
    /* Adds what all the cases together say of the problem itself, once they have passed. */
    void (*conclude)(Problem *problem, Findings *findings);
    void (*free)(Problem *problem);
} ProblemOps;

struct Problem {
    const ProblemOps *ops; /* `reconcile` and `conclude` may be NULL. */
    Plan plan;
};

typedef struct {
    /* Sets the call's report, and the outcome's facts and launches. */
    RunStatus (*run)(Candidate *candidate, Call *call);
    /* Follows every run, after the check. It reports what the call did to its inputs or around any buffer. */
    RunStatus (*finish)(Candidate *candidate, Call *call);
    void (*free)(Candidate *candidate);
} CandidateOps;

struct Candidate {
    const CandidateOps *ops;
};

/* Set the members of `call` up to `most_read_back`. `problem` may be NULL. After RUN_BROKEN the engine's
 * `error` says why. */
void call_case(Problem *problem, Call call, CallOutcome *outcome);

/* Makes a gap of an allocation that gave address 0. */
RunStatus call_require_room(Call *call, RunStatus status, uint64_t address, const char *name);

/* launcher_candidate.c */
RunStatus launcher_candidate_new(Engine *engine, const LauncherProgram *program, Candidate **candidate);
