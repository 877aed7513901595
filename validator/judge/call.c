#include "validator/judge/call.h"

RunStatus call_require_room(Call *call, RunStatus status, uint64_t address, const char *name) {
    if (status != RUN_OK || address != 0)
        return status;
    findings_unsupported(&call->outcome->findings, GAP_SIZES, 0, NULL, "the engine has no room for %s", name);
    return RUN_STOPPED;
}

static RunStatus run_and_check(Problem *problem, Call *call) {
    Candidate *candidate = call->candidate;
    RunStatus status = candidate->ops->run(candidate, call);
    call->outcome->finished = status == RUN_OK;
    if (status == RUN_OK && problem && !call->options.is_unchecked)
        status = problem->ops->check(problem, call);
    RunStatus damage = candidate->ops->finish(candidate, call);
    if (damage != RUN_OK)
        call->outcome->share_right = 0;
    return first_failure(status, damage);
}

void call_case(Problem *problem, Call call, CallOutcome *outcome) {
    Findings *outer = call.engine->findings;
    *outcome = (CallOutcome){.findings = {.arena = call.arena, .stage = outer->stage}, .outside_ms = NAN};
    call.outcome = outcome;
    call.engine->findings = &outcome->findings;
    RunStatus status = problem ? problem->ops->pose(problem, &call) : RUN_OK;
    if (status == RUN_OK && outcome->undefined == NULL)
        status = run_and_check(problem, &call);
    outcome->status = first_failure(status, problem ? problem->ops->clear(problem, &call) : RUN_OK);
    outcome->passed = outcome->status == RUN_OK && !findings_stop(&outcome->findings);
    call.engine->findings = outer;
}
