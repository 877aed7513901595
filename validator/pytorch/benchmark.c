/* Timing both models, on new inputs in every run, with a sample of every output checked. */
#include "validator/pytorch/trial.h"

#include <stdlib.h>

#include "base/json.h"
#include "validator/judge/timing.h"

enum {
    TIMED_COMPARISON = 1 << 13,
    LONGEST_GATE_MS = 100,
    PROBLEM_NUMBER_DIGITS = 12,
    /* What the server's clock may see beyond twice the claimed time: Python's own, and each call's messages.
     */
    OUTSIDE_SLACK_MS = 3,
};

#define SLACK_FOR_EACH_CALL_MS 0.4

/* The least of the warm-ups, in which nothing holds the stream. */
typedef struct {
    double reference_host_ms, response_host_ms; /* To queue the work. */
    double reference_outside_ms, response_outside_ms;
    size_t call_count;
} WarmUps;

static bool run_timed(LaneTrial *trial, const LaneRun *run, LaneOutcome *outcome) {
    trial_run(trial, run, outcome);
    trial_judge_run(trial, run, outcome);
    return !trial_is_over(trial);
}

static void lower(double *least, double value) {
    *least = fmin(*least, fmax(value, 0));
}

static WarmUps warm_up(LaneTrial *trial, const LaneRun *run) {
    WarmUps least = {INFINITY, INFINITY, INFINITY, INFINITY, 0};
    SCOPED_OUTCOME(outcome);
    for (int i = 0; i < WARM_UP_RUNS && run_timed(trial, run, &outcome); i++) {
        const Side *response = &trial->response;
        lower(&least.reference_host_ms, json_get_double(outcome.reference, "host_ms", 0));
        lower(&least.response_host_ms, json_get_double(outcome.response, "host_ms", 0));
        lower(&least.reference_outside_ms, outcome.reference_ms);
        lower(&least.response_outside_ms, response->elapsed_ms - response->serving_ms);
        least.call_count = response->call_count;
        if (timing_is_very_slow(response->elapsed_ms))
            break;
    }
    return least;
}

static double gate_for(double host_ms) {
    return fmin(2 * host_ms + 0.5, LONGEST_GATE_MS);
}

static void add_sample(Samples *samples, const json_t *answer) {
    const double least_ms = 1e-4;
    timing_add(samples, &(CallFacts){.ms = fmax(json_get_double(answer, "ms", 0), least_ms),
                                     .was_live = json_get_bool(answer, "was_live", false)});
}

/* The reference's runs show what an exchange costs beyond the model's own time. */
static void check_against_outside_clock(LaneTrial *trial, const WarmUps *warm_ups, double median_ms,
                                        double reference_ms) {
    double overhead_ms = fmax(warm_ups->reference_outside_ms - reference_ms, 0);
    double outside_ms = fmax(warm_ups->response_outside_ms - overhead_ms, 0);
    json_object_set_new(trial->benchmark, "outside_ms", json_rounded(outside_ms, 3));
    if (outside_ms <=
        2 * median_ms + OUTSIDE_SLACK_MS + SLACK_FOR_EACH_CALL_MS * (double)warm_ups->call_count)
        return;
    json_object_set_new(trial->benchmark, "rankable", json_false());
    findings_warning(
        trial->findings, "disputed_timing", 0, "Move work from Python into the kernels.",
        "a call takes %.2f ms by the server's clock, and %.4f ms by the card's, so it is not ranked",
        outside_ms, median_ms);
}

/* Times are ranked together where their sizes are equal. A problem's sizes are in its text, so a number from
 * its hash stands for them. */
static json_t *sizes_of(const LaneOrder *order) {
    SCOPED_BUFFER(posed);
    buffer_append(&posed, order->problem);
    if (json_object_size(order->sizes) > 0)
        json_append(&posed, order->sizes);
    Sha256 hash = sha256_of(buffer_text(&posed));
    hash.hex[PROBLEM_NUMBER_DIGITS] = '\0';
    return json_pack("{s:I}", "problem", strtoll(hash.hex, NULL, 16));
}

static void summarise(LaneTrial *trial, const Samples *response, double reference_ms) {
    const json_t *facts = trial->facts;
    Yardsticks yardsticks = {
        .workload.input_bytes = json_get_double(facts, "input_bytes", 0),
        .workload.output_bytes = json_get_double(facts, "output_bytes", 0),
        .peaks = {.read_bytes_per_s = json_get_double(facts, "bytes_per_s", INFINITY), 1, 1},
        .baseline_ms = reference_ms,
    };
    /* A reference that is quicker than reading its inputs does not read them all. */
    if (1e3 * yardsticks.workload.input_bytes / yardsticks.peaks.read_bytes_per_s > reference_ms)
        yardsticks.workload.input_bytes = 0;
    trial->benchmark = timing_summary(response, &yardsticks, trial->findings);
    json_object_set_new(trial->benchmark, "tflops", json_null());
    json_object_set_new(trial->benchmark, "roofline_fraction", json_null());
    json_object_set_new(trial->benchmark, "sizes", sizes_of(trial->order));
}

/* In a run of its own, since events around each launch cost time. */
static void measure_own_share(LaneTrial *trial, LaneRun run) {
    SCOPED_OUTCOME(outcome);
    run.times_launches = true;
    run.response_gate_ms = gate_for(run.response_gate_ms);
    run_timed(trial, &run, &outcome);
    double share =
        json_get_double(outcome.response, "own_ms", NAN) / json_get_double(outcome.response, "ms", NAN);
    json_object_set_new(trial->benchmark, "own_kernel_share",
                        json_rounded(isfinite(share) ? fmin(fmax(share, 0), 1) : NAN, 3));
}

void trial_benchmark(LaneTrial *trial) {
    LaneRun run = {.inputs = "jittered", .most_compared = TIMED_COMPARISON};
    WarmUps warm_ups = warm_up(trial, &run);
    run.reference_gate_ms = gate_for(warm_ups.reference_host_ms);
    run.response_gate_ms = gate_for(warm_ups.response_host_ms);
    Samples reference = {0}, response = {0};
    SCOPED_OUTCOME(outcome);
    while (!timing_is_enough(&response)) {
        if (!run_timed(trial, &run, &outcome))
            return;
        add_sample(&reference, outcome.reference);
        add_sample(&response, outcome.response);
    }
    json_object_set(trial->facts, "output_bytes", json_object_get(outcome.reference, "output_bytes"));
    summarise(trial, &response, timing_median(&reference));
    check_against_outside_clock(trial, &warm_ups, timing_median(&response), timing_median(&reference));
    measure_own_share(trial, run);
}
