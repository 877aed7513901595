/* The benchmark stage. The candidate is called anew for every run, on new data, and every run is checked. */
#include "validator/judge/session.h"

#include "base/clock.h"
#include "sandbox/message.h"
#include "validator/judge/timing.h"

typedef struct {
    Samples samples;
    double pytorch_ms;
    double outside_ms,
        outside_slack_ms; /* The least of the warm-ups, in which nothing waits behind a gate. */
    Division division;
    size_t runs;
} Runs;

/* Checking a run of gigabytes takes far longer than the run, and keeps the card from others as well. */
static bool run_once(Session *session, const Case *chosen, CallOptions options, Runs *runs,
                     CallOutcome *outcome) {
    double start_ms = clock_ms();
    options.run = ++runs->runs;
    bool passed = session_call(session, chosen, options, outcome) && outcome->passed;
    runs->samples.is_dear = options.mode == CALL_TIMED && timing_is_very_slow(clock_ms() - start_ms);
    return passed;
}

/* The other trials on the card have ended or paused when the server answers. */
static bool await_card_alone(Session *session) {
    if (!session->trial->shares_card)
        return true;
    Testbed *testbed = session->testbed;
    double start_ms = clock_ms();
    session->status = testbed->ops->wait(testbed);
    if (session->status != RUN_OK)
        return false;
    Message ask = {.body = json_pack("{s:s}", "ask", "card")}, reply;
    if (!message_ask(session->trial->server_socket, ask, session->arena, &reply, &testbed->engine.error))
        session->status = RUN_BROKEN;
    json_decref(reply.body);
    session->waited_ms = clock_ms() - start_ms;
    return session->status == RUN_OK;
}

/* A response that has paused could have left work running, to slow its rivals down. */
static bool listen_for_others(Session *session) {
    if (session->trial->shares_card)
        session->status = session->testbed->ops->listen(session->testbed);
    return session->status == RUN_OK;
}

/* The warm-ups double as a search for cached answers at this size. Their times are not kept. */
static bool warm_up(Session *session, Runs *runs) {
    Case chosen = session->problem->plan.benchmark;
    int least_runs = session->trial->program ? 2 : 1;
    for (int run = 0; run < WARM_UP_RUNS; run++) {
        chosen.edits_last_data = run > 0;
        chosen.leaves_output = run == 1;
        CallOutcome outcome;
        CallOptions options = {run == 0 ? CALL_CHECKED : CALL_TIMED, .lists_launches = run == 0,
                               .is_warm_up = true};
        if (!run_once(session, &chosen, options, runs, &outcome) || (run == 0 && !await_card_alone(session)))
            return false;
        runs->division = run == 0 ? outcome.division : runs->division;
        runs->outside_ms = run == 0 ? NAN : fmin(runs->outside_ms, outcome.outside_ms);
        runs->outside_slack_ms = outcome.outside_slack_ms;
        if (run + 1 >= least_runs && (timing_is_very_slow(outcome.facts.ms) || runs->samples.is_dear))
            break;
    }
    session->problem->ops->rest(session->problem);
    runs->runs = WARM_UP_RUNS;
    return true;
}

static bool time_candidate(Session *session, Runs *runs) {
    while (!timing_is_enough(&runs->samples)) {
        CallOutcome outcome;
        if (!listen_for_others(session) || !run_once(session, &session->problem->plan.benchmark,
                                                     (CallOptions){.mode = CALL_TIMED}, runs, &outcome))
            return false;
        timing_add(&runs->samples, &outcome.facts);
        runs->pytorch_ms += outcome.pytorch_ms;
    }
    return true;
}

/* The time of PyTorch's operators is measured in the response's own process, which could forge it. */
static void check_outside_clock(const Runs *runs, Benchmark *benchmark, Findings *findings) {
    benchmark->outside_ms = runs->outside_ms;
    if (!(runs->outside_ms > 2 * benchmark->median_ms + runs->outside_slack_ms))
        return;
    benchmark->rankable = false;
    findings_warning(
        findings, "disputed_timing", 0, "Move work from Python into the kernels.",
        "a call takes %.2f ms by the judge's clock, and %.4f ms by the card's, so it is not ranked",
        runs->outside_ms, benchmark->median_ms);
}

void session_benchmark(Session *session) {
    const Case *timed = &session->problem->plan.benchmark;
    Runs runs = {0};
    if (!warm_up(session, &runs) || !time_candidate(session, &runs))
        return;
    Call like = session_prepare(session, timed, (CallOptions){.mode = CALL_TIMED, .is_unchecked = true});
    Yardsticks yardsticks = {
        .workload = runs.division.problem,
        .peaks = session->testbed->peaks,
        .has_shortcuts = session->trial->posing != NULL,
        .baseline_ms = session->problem->ops->time_baseline(session->problem, &like),
    };
    Benchmark *benchmark = timing_summary(session->arena, &runs.samples, &yardsticks, session->findings);
    benchmark->sizes = timed->named_sizes;
    benchmark->own_kernel_share = 1 - runs.pytorch_ms / timing_total(&runs.samples);
    check_outside_clock(&runs, benchmark, session->findings);
    session->evidence->benchmark = benchmark;
}
