#include "validator/judge/judge.h"

#include "base/clock.h"
#include "base/json.h"
#include "validator/judge/session.h"

static bool is_gpu(const Session *session) {
    return strcmp(session->bench.testbed->name, "gpu") == 0;
}

static bool wants(const Session *session, JudgePart part) {
    return (session->trial->parts & part) != 0;
}

/* After a call that was cut short the launcher's state is unknown, so it is not called again. */
static bool can_go_on(const Session *session) {
    return session->status == RUN_OK && !findings_stop(session->findings);
}

static CallOptions options_for(const Session *session, const Case *chosen) {
    return (CallOptions){.mode =
                             chosen->scale == SCALE_LARGE && !is_gpu(session) ? CALL_SAMPLED : CALL_CHECKED};
}

static const Case *largest_of(const Task *task, const Cases *cases) {
    const Case *largest = NULL;
    for (const Case *item = cases->items; item < cases->items + cases->count; item++)
        if (!largest ||
            workload_of(task, &item->sizes).input_bytes > workload_of(task, &largest->sizes).input_bytes)
            largest = item;
    return largest;
}

/* Goes on past wrong outputs, since the share of cases passed grades a wrong kernel. */
static void run_small_cases(Session *session) {
    const Cases *cases = &session->plan.small;
    for (size_t i = 0; i < cases->count; i++)
        if (!session_call(session, &cases->items[i], (CallOptions){.mode = CALL_CHECKED}, NULL))
            return;
}

static void run_until_failure(Session *session, const Cases *cases) {
    for (size_t i = 0; i < cases->count && can_go_on(session); i++)
        session_call(session, &cases->items[i], options_for(session, &cases->items[i]), NULL);
    bench_clear(&session->bench);
}

/* Reading back much at small sizes may be honest: block partials, say, whose number has a cap. The largest
 * size settles it. Returns whether the conduct can now be judged. */
static bool try_largest_case(Session *session) {
    const Case *largest = largest_of(session->trial->task, &session->plan.large);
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
    const Case *largest = largest_of(session->trial->task, &session->plan.large);
    if (largest == NULL || !session_reads_back_much(session))
        return;
    CallOutcome outcome;
    session_call(session, largest, options_for(session, largest), &outcome);
    const Finding *gap = findings_first_gap(&outcome.findings);
    bool is_too_much =
        outcome.facts.bytes_read_back > session->bench.most_read_back || (gap && gap->gap == GAP_LIMIT);
    if (is_too_much && !outcome.facts.is_blind)
        session_judge_conduct(session);
}

static void run_checks(Session *session) {
    if (wants(session, JUDGE_SMALL))
        run_small_cases(session);
    bool never_launches = session->status == RUN_OK && session->largest.sizes && !session->ever_launched;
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
    const Cases *repeats = &session->plan.repeats;
    bool repeats_in_full = repeats->count > 0 && options_for(session, repeats->items).mode == CALL_CHECKED;
    if (wants(session, JUDGE_REPEATS) && repeats_in_full && !session_reads_back_much(session))
        run_until_failure(session, repeats);
    if (wants(session, JUDGE_LARGE) && !session_reads_back_much(session))
        run_until_failure(session, &session->plan.large);
    if (is_conduct_known && (can_go_on(session) || session_reads_back_much(session)))
        session_judge_conduct(session);
}

static size_t planned_in_full(const Session *session) {
    const Plan *plan = &session->plan;
    const Cases *lists[] = {&plan->small, &plan->repeats, &plan->large};
    const JudgePart parts[] = {JUDGE_SMALL, JUDGE_REPEATS, JUDGE_LARGE};
    size_t planned = wants(session, JUDGE_BENCHMARK);
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; wants(session, parts[list]) && i < lists[list]->count; i++)
            planned += options_for(session, &lists[list]->items[i]).mode == CALL_CHECKED;
    return planned;
}

static void add_plan_to_report(Session *session) {
    Workload work = workload_of(session->trial->task, &session->plan.benchmark.sizes);
    json_object_set_new(session->report, "planned", json_integer((json_int_t)planned_in_full(session)));
    json_object_set_new(session->report, "sampled", json_integer((json_int_t)session->sampled));
    json_object_set_new(session->report, "gpu_ms", json_rounded(session->gpu_ms, 3));
    json_object_set_new(session->report, "work",
                        json_pack("{s:f, s:f, s:f}", "flops", work.flops, "input_bytes", work.input_bytes,
                                  "output_bytes", work.output_bytes));
}

static void run_parts(Session *session) {
    run_checks(session);
    if (wants(session, JUDGE_PROFILE) && can_go_on(session))
        session_call(session, &session->plan.benchmark, (CallOptions){CALL_SAMPLED, .lists_launches = true},
                     NULL);
    if (wants(session, JUDGE_BENCHMARK) && can_go_on(session)) {
        double start_ms = clock_ms();
        session->findings->stage = STAGE_BENCHMARK;
        session_benchmark(session);
        json_object_set_new(session->report, "benchmark_ms", json_real(clock_ms() - start_ms));
    }
    add_plan_to_report(session);
}

static RunStatus load_reference(Session *session) {
    Engine *engine = &session->bench.testbed->engine;
    Findings faults = {.arena = session->arena};
    engine->findings = &faults;
    RunStatus status = launcher_new(engine, &session->trial->reference, &session->bench.reference);
    engine->findings = session->findings;
    if (status == RUN_OK || status == RUN_BROKEN)
        return status;
    error_format(&engine->error, "the task's reference does not load: %s",
                 faults.count ? faults.items[0].message : "");
    return RUN_BROKEN;
}

static RunStatus prepare_task(Session *session) {
    const Trial *trial = session->trial;
    Plan *plan = &session->plan;
    bool generous = trial->decides && !is_gpu(session);
    Error cause;
    if (!plan_cases(session->arena, trial->task, &trial->pinned, generous, plan, &cause)) {
        findings_unsupported(session->findings, GAP_SIZES, 0, NULL, "%s", cause.message);
        return RUN_STOPPED;
    }
    const Case *largest = largest_of(trial->task, plan->large.count ? &plan->large : &plan->small);
    session->bench.most_read_back =
        (uint64_t)fmax(workload_of(trial->task, &largest->sizes).input_bytes / 16, 1 << 20);
    return wants(session, JUDGE_SMALL) ? load_reference(session) : RUN_OK;
}

static void run_whole_program(Session *session) {
    session->bench.most_read_back = UINT64_MAX;
    session_call(session, &(Case){.scale = SCALE_MEDIUM}, (CallOptions){CALL_CHECKED, .lists_launches = true},
                 NULL);
}

static void end_session(Session *session) {
    bench_clear(&session->bench);
    launcher_free(session->candidate);
    launcher_free(session->bench.reference);
    session->bench.testbed->engine.findings = NULL;
}

json_t *judge(Testbed *testbed, const Trial *trial, Findings *findings, Error *error) {
    SCOPED_ARENA(arena);
    json_auto_t *report = json_pack("{s:[]}", "cases");
    Session session = {
        .arena = &arena,
        .trial = trial,
        .findings = findings,
        .bench = {.testbed = testbed, .task = trial->task, .random = trial->seed},
        .report = report,
    };
    testbed->engine.findings = findings;
    session.status = trial->task ? prepare_task(&session) : RUN_OK;
    if (session.status == RUN_OK)
        session.status = launcher_new(&testbed->engine, &trial->candidate, &session.candidate);
    if (session.status == RUN_OK)
        (trial->task ? run_parts : run_whole_program)(&session);
    end_session(&session);
    if (session.status != RUN_BROKEN)
        return json_incref(report);
    *error = testbed->engine.error;
    return NULL;
}
