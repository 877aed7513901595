/* A candidate whose host code is interpreted, and is called with a task's arguments. */
#include <stdlib.h>

#include "validator/judge/call.h"
#include "validator/judge/launches.h"

typedef struct {
    Candidate candidate;
    Launcher *launcher;
    bool is_called;
} LauncherCandidate;

static RunStatus run(Candidate *candidate, Call *call) {
    LauncherCandidate *own = (LauncherCandidate *)candidate;
    Testbed *testbed = call->testbed;
    CallOutcome *outcome = call->outcome;
    CallSetup setup = {
        .mode = call->options.mode,
        .is_small = call->chosen->scale == SCALE_SMALL,
        .counts = call->options.lists_launches,
        .most_read_back = call->most_read_back,
    };
    RunStatus status = testbed->ops->begin_call(testbed, &setup);
    own->is_called = status == RUN_OK;
    if (own->is_called)
        status = launcher_call(own->launcher, call->arguments, call->argument_count, &call->report);
    status = testbed->ops->end_call(testbed, status);

    outcome->facts = testbed->facts;
    outcome->launch_count = call->report.launch_count;
    outcome->read_back_line = call->report.read_back_line;
    if (call->options.lists_launches)
        launches_add(call->arena, &outcome->launches, &call->report, &testbed->facts);
    return status;
}

static RunStatus finish(Candidate *candidate, Call *call) {
    LauncherCandidate *own = (LauncherCandidate *)candidate;
    RunStatus damage = call->testbed->ops->check_damage(call->testbed);
    call->outcome->facts.clock_mhz = call->testbed->facts.clock_mhz;
    return own->is_called ? first_failure(damage, launcher_end_call(own->launcher)) : damage;
}

static void free_candidate(Candidate *candidate) {
    launcher_free(((LauncherCandidate *)candidate)->launcher);
    free(candidate);
}

RunStatus launcher_candidate_new(Engine *engine, const LauncherProgram *program, Candidate **candidate) {
    static const CandidateOps ops = {.run = run, .finish = finish, .free = free_candidate};
    LauncherCandidate *own = memory_new(1, sizeof *own);
    own->candidate.ops = &ops;
    *candidate = &own->candidate;
    return launcher_new(engine, program, &own->launcher);
}
