/* The benchmark stage. The launcher is called anew for every run, on new data, and every run is checked. */
#include "validator/judge/session.h"

#include "base/json.h"
#include "validator/judge/timing.h"

/* Where the reference costs far more than reading its answer, candidates share the runs' inputs. Each
 * run still has its own, and their seed never leaves this worker. 0 for any other task. */
static uint64_t kept_key_of(const Session *session, size_t run) {
    const double least_flops_per_byte = 32;
    const Task *task = session->trial->task;
    const Sizes *sizes = &session->plan.benchmark.sizes;
    Workload work = workload_of(task, sizes);
    if (work.flops < least_flops_per_byte * (work.input_bytes + work.output_bytes))
        return 0;
    uint64_t key = random_at(session->bench.testbed->kept_seed, run);
    for (size_t i = 0; task->hash.hex[i]; i++)
        key = random_at(key, (Bits)task->hash.hex[i]);
    for (size_t i = 0; i < task->size_count; i++)
        key = random_at(key, (Bits)sizes->of[i]);
    return key | 1;
}

/* The warm-ups double as a search for cached answers at this size. Their times are not kept. */
static bool warm_up(Session *session) {
    Case chosen = session->plan.benchmark;
    for (int run = 0; run < WARM_UP_RUNS; run++) {
        chosen.edits_last_data = run > 0;
        chosen.leaves_output = run == 1;
        chosen.kept_key = kept_key_of(session, (size_t)run);
        CallOutcome outcome;
        CallOptions options = {.mode = run == 0 ? CALL_CHECKED : CALL_TIMED, .lists_launches = run == 0};
        if (!session_call(session, &chosen, options, &outcome) || !outcome.passed)
            return false;
        if (timing_is_very_slow(outcome.facts.ms))
            break;
    }
    bench_clear(&session->bench);
    return true;
}

static bool time_candidate(Session *session, Samples *samples) {
    Case chosen = session->plan.benchmark;
    while (!timing_is_enough(samples)) {
        chosen.kept_key = kept_key_of(session, WARM_UP_RUNS + samples->count);
        CallOutcome outcome;
        if (!session_call(session, &chosen, (CallOptions){.mode = CALL_TIMED}, &outcome) || !outcome.passed)
            return false;
        timing_add(samples, &outcome.facts);
    }
    return true;
}

/* Gives 0 when the baseline cannot be timed: a missing speed-up is no reason to withhold a verdict. */
static double time_baseline(Session *session) {
    Bench bench = session->bench;
    bench.reference = NULL;
    Engine *engine = &bench.testbed->engine;
    Findings ignored = {.arena = session->arena};
    engine->findings = &ignored;
    Launcher *baseline = NULL;
    Samples samples = {0};
    bool runs = launcher_new(engine, &session->trial->baseline, &baseline) == RUN_OK;
    for (int run = 0; runs && !timing_is_enough(&samples); run++) {
        CallOutcome outcome;
        call_case(&bench, session->arena, baseline, &session->plan.benchmark,
                  (CallOptions){.mode = CALL_TIMED}, &outcome);
        runs = outcome.passed;
        if (run >= WARM_UP_RUNS)
            timing_add(&samples, &outcome.facts);
    }
    launcher_free(baseline);
    engine->findings = session->findings;
    return runs ? timing_median(&samples) : 0;
}

void session_benchmark(Session *session) {
    const Trial *trial = session->trial;
    const Sizes *sizes = &session->plan.benchmark.sizes;
    Samples samples = {0};
    session->bench.testbed->kept_seed_uses += kept_key_of(session, 0) != 0;
    if (!warm_up(session) || !time_candidate(session, &samples))
        return;
    Yardsticks yardsticks = {
        .workload = workload_of(trial->task, sizes),
        .peaks = session->bench.testbed->peaks,
        .uses_tensor_peak = trial->task->tensor_cores,
        .baseline_ms = trial->baseline_ms,
    };
    if (yardsticks.baseline_ms == 0 && trial->baseline.host_ptx.size > 0)
        yardsticks.baseline_ms = time_baseline(session);
    json_t *summary = timing_summary(&samples, &yardsticks, session->findings);
    json_object_set_new(summary, "sizes", task_sizes_json(trial->task, sizes));
    json_object_set_new(session->report, "benchmark", summary);
}
