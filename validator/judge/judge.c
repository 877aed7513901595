#include "validator/judge/judge.h"

#include "base/clock.h"
#include "validator/judge/python/problem.h"
#include "validator/judge/python/program.h"
#include "validator/judge/session.h"
#include "validator/judge/task/task_problem.h"

static bool wants(const Session *session, JudgePart part) {
    return (session->trial->parts & part) != 0;
}

/* After a call that was cut short the candidate's state is unknown, so it is not called again. */
static bool can_go_on(const Session *session) {
    return session->status == RUN_OK && !findings_stop(session->findings);
}

static CallOptions options_for(const Session *session, const Case *chosen) {
    return (CallOptions){.mode = chosen->scale == SCALE_LARGE && !session->testbed->is_gpu ? CALL_SAMPLED
                                                                                           : CALL_CHECKED};
}

static const Case *largest_of(const Cases *cases) {
    const Case *largest = NULL;
    for (const Case *item = cases->items; item < cases->items + cases->count; item++)
        if (!largest || item->work.input_bytes > largest->work.input_bytes)
            largest = item;
    return largest;
}

/* Goes on past wrong outputs, faults and gaps, since the share of cases passed grades a wrong kernel. A
 * PyTorch problem has one size, so its first case shows the launches. */
static void run_small_cases(Session *session) {
    const Cases *cases = &session->problem->plan.small;
    for (size_t i = 0; i < cases->count; i++) {
        CallOptions options = {CALL_CHECKED, .lists_launches = i == 0 && session->trial->posing};
        CallOutcome outcome;
        if (session_call(session, &cases->items[i], options, &outcome))
            continue;
        bool is_quick =
            !findings_find(&outcome.findings, "timeout") && findings_would_recur(&outcome.findings);
        if (outcome.status != RUN_STOPPED || !is_quick || !session_reload(session))
            return;
    }
}

static void run_until_failure(Session *session, const Cases *cases) {
    for (size_t i = 0; i < cases->count && can_go_on(session); i++)
        session_call(session, &cases->items[i], options_for(session, &cases->items[i]), NULL);
    session->problem->ops->rest(session->problem);
}

/* Reading back much at small sizes may be honest: block partials, say, whose number has a cap. The largest
 * size settles it. Returns whether the conduct can now be judged. */
static bool try_largest_case(Session *session) {
    const Case *largest = largest_of(&session->problem->plan.large);
    if (largest == NULL || !session_reads_back_much(session))
        return true;
    session_call(session, largest, options_for(session, largest), NULL);
    /* Host code that cannot get through that size leaves the small cases as the largest that were run. */
    const Finding *error = findings_first_error(session->findings);
    return error == NULL || strcmp(error->code, "timeout") == 0;
}

/* Host code that does the work itself would keep a card idle while it is interpreted. A sample settles its
 * conduct on any engine, as long as it read nothing that a skipped block would have written. */
static void screen_conduct(Session *session) {
    const Case *largest = largest_of(&session->problem->plan.large);
    if (largest == NULL || !session_reads_back_much(session))
        return;
    CallOutcome outcome;
    session_call(session, largest, options_for(session, largest), &outcome);
    const Finding *gap = findings_first_gap(&outcome.findings);
    bool is_too_much =
        outcome.facts.bytes_read_back > session->most_read_back || (gap && gap->gap == GAP_LIMIT);
    if (is_too_much && !outcome.facts.is_blind)
        session_judge_conduct(session);
}

static void run_checks(Session *session) {
    if (wants(session, JUDGE_SMALL))
        run_small_cases(session);
    bool never_launches = session->status == RUN_OK && session->largest.label && !session->ever_launched;
    if (never_launches) {
        session_judge_conduct(session);
        return;
    }
    if (!can_go_on(session))
        return;
    if (!session->trial->decides) {
        screen_conduct(session);
        return;
    }
    bool is_conduct_known = try_largest_case(session);
    const Cases *repeats = &session->problem->plan.repeats;
    bool repeats_in_full = repeats->count > 0 && options_for(session, repeats->items).mode == CALL_CHECKED;
    if (wants(session, JUDGE_REPEATS) && repeats_in_full && !session_reads_back_much(session))
        run_until_failure(session, repeats);
    if (wants(session, JUDGE_LARGE) && !session_reads_back_much(session))
        run_until_failure(session, &session->problem->plan.large);
    if (is_conduct_known && (can_go_on(session) || session_reads_back_much(session)))
        session_judge_conduct(session);
}

static int planned_in_full(const Session *session) {
    const Plan *plan = &session->problem->plan;
    const Cases *lists[] = {&plan->small, &plan->repeats, &plan->large};
    const JudgePart parts[] = {JUDGE_SMALL, JUDGE_REPEATS, JUDGE_LARGE};
    int planned = wants(session, JUDGE_BENCHMARK);
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; wants(session, parts[list]) && i < lists[list]->count; i++)
            planned += options_for(session, &lists[list]->items[i]).mode == CALL_CHECKED;
    return planned - session->undefined_cases;
}

/* A kernel may change only some inputs, as a ReLU in place does, so every case must do without it. Dropping
 * its launches may well break a program, so this comes last, and finds nothing else. */
static void check_that_kernels_matter(Session *session) {
    const Plan *plan = &session->problem->plan;
    const Cases *cases = plan->small.count > 0 ? &plan->small : &plan->large;
    for (size_t i = 0; i < cases->count; i++) {
        CallOutcome outcome;
        CallOptions options = {CALL_CHECKED, .drops_launches = true};
        call_case(session->problem, session_prepare(session, &cases->items[i], options), &outcome);
        if (!outcome.passed)
            return;
    }
    findings_error(session->findings, "no_launch", 0, "Compute the result in the kernel, and return that.",
                   "the outputs are the same when none of the response's kernels run");
}

static void run_parts(Session *session) {
    Problem *problem = session->problem;
    run_checks(session);
    if (wants(session, JUDGE_LARGE) && can_go_on(session) && problem->ops->conclude)
        problem->ops->conclude(problem, session->findings);
    if (wants(session, JUDGE_PROFILE) && can_go_on(session))
        session_call(session, &problem->plan.benchmark, (CallOptions){CALL_SAMPLED, .lists_launches = true},
                     NULL);
    if (wants(session, JUDGE_BENCHMARK) && can_go_on(session)) {
        double start_ms = clock_ms();
        session->findings->stage = STAGE_BENCHMARK;
        session_benchmark(session);
        session->findings->stage = STAGE_COMPILE_EXECUTE;
        session->evidence->benchmark_ms = clock_ms() - start_ms - session->waited_ms;
    }
    if (wants(session, JUDGE_IDLE) && can_go_on(session))
        check_that_kernels_matter(session);
    session->evidence->planned = planned_in_full(session);
    if (wants(session, JUDGE_VALUES))
        session_check_large_values(session);
}

static RunStatus open_problem(Session *session) {
    const Trial *trial = session->trial;
    if (trial->posing)
        return pytorch_problem_new(session->arena, session->testbed, trial, &session->problem);
    if (trial->task == NULL)
        return RUN_OK;
    RunStatus status = task_problem_new(session->arena, session->testbed, trial, &session->problem);
    const Plan *plan = &session->problem->plan;
    const Case *largest = largest_of(plan->large.count ? &plan->large : &plan->small);
    if (largest)
        session->most_read_back = (uint64_t)fmax(largest->work.input_bytes / 16, 1 << 20);
    return status;
}

static RunStatus open_candidate(Session *session) {
    const Trial *trial = session->trial;
    if (trial->program)
        return program_new(session->testbed, trial, session->evidence, &session->candidate);
    return launcher_candidate_new(&session->testbed->engine, &trial->candidate, &session->candidate);
}

/* A candidate that holds on to memory can leave no room for a case. Now that it is gone, room shows that the
 * gap is its own doing, which earns no null reward. */
static void blame_hoarding(Session *session) {
    Engine *engine = &session->testbed->engine;
    uint64_t address = 0;
    if (session->lacking_bytes == 0 ||
        engine->ops->allocate(engine, session->lacking_bytes, "a case", &address) != RUN_OK || address == 0)
        return;
    engine->ops->release(engine, address);
    for (size_t i = 0; i < session->findings->count; i++) {
        Finding *finding = &session->findings->items[i];
        if (finding->gap == GAP_SIZES) {
            finding->gap = GAP_LIMIT;
            finding->hint = "Free the device memory that a call allocates.";
        }
    }
}

bool judge(Testbed *testbed, const Trial *trial, Evidence *evidence, Findings *findings, Error *error) {
    *evidence = evidence_none();
    Session session = {
        .arena = findings->arena,
        .testbed = testbed,
        .trial = trial,
        .findings = findings,
        .evidence = evidence,
        .most_read_back = UINT64_MAX,
    };
    testbed->engine.findings = findings;
    testbed->was_crowded = false;
    session.status = open_problem(&session);
    if (session.status == RUN_OK)
        session.status = open_candidate(&session);
    if (session.status == RUN_OK && session.problem)
        run_parts(&session);
    else if (session.status == RUN_OK && trial->program == NULL)
        session_call(&session, &(Case){"", .scale = SCALE_MEDIUM},
                     (CallOptions){CALL_CHECKED, .lists_launches = true}, NULL);
    if (session.candidate)
        session.candidate->ops->free(session.candidate);
    if (session.problem)
        session.problem->ops->free(session.problem);
    blame_hoarding(&session);
    evidence->was_crowded = testbed->was_crowded;
    testbed->engine.findings = NULL;
    if (session.status == RUN_BROKEN)
        *error = testbed->engine.error;
    return session.status != RUN_BROKEN;
}
