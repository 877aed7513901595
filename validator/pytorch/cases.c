/* Whether the response's model gives the reference's outputs, and gives them by its own kernels. */
#include "validator/pytorch/trial.h"

#include "base/clock.h"
#include "base/json.h"
#include "base/random.h"

#include "validator/judge/credit.h"

enum {
    FULL_COMPARISON = 1 << 26,
    LATER_COMPARISON = 1 << 22,
    QUICK_COMPARISON = 1 << 16,
    /* Once the first call is done, a call may take this long, and this many times the reference's time. */
    LEAST_ALLOWED_MS = 20 * 1000,
    ALLOWED_SLOWDOWN = 200,
};

static const struct {
    const char *inputs;
    bool may_be_invalid; /* The problem need not be defined there. */
} cases[] = {
    {"plain", false}, {"jittered", false}, {"nudged", false}, {"negated", true}, {"scaled", true},
};

static json_int_t next_seed(LaneTrial *trial) {
    return (json_int_t)(random_next(&trial->random) >> 16);
}

void outcome_release(LaneOutcome *outcome) {
    json_decref(outcome->reference);
    json_decref(outcome->response);
    json_decref(outcome->comparison);
    *outcome = (LaneOutcome){0};
}

static json_t *order_of(const LaneRun *run, json_int_t seed, double gate_ms) {
    return json_pack("{s:s, s:I, s:I, s:b, s:b, s:b, s:f}", "inputs", run->inputs, "seed", seed, "most",
                     (json_int_t)run->most_compared, "is_checked", run->is_checked, "drops_launches",
                     run->drops_launches, "times_launches", run->times_launches, "gate_ms", gate_ms);
}

bool trial_run(LaneTrial *trial, const LaneRun *run, LaneOutcome *outcome) {
    outcome_release(outcome);
    json_int_t seed = next_seed(trial);
    outcome->reference =
        side_ask(trial, &trial->reference, "expect", order_of(run, seed, run->reference_gate_ms));
    outcome->reference_ms = trial->reference.elapsed_ms;
    if (json_object_get(outcome->reference, "failure"))
        return false;
    if (json_array_size(trial->cases) > 0)
        trial->response.allowed_ms = LEAST_ALLOWED_MS + ALLOWED_SLOWDOWN * outcome->reference_ms;
    trial->awaited_bytes = json_get_integer(outcome->reference, "sample_bytes", 0);
    outcome->response = side_ask(trial, &trial->response, "run", order_of(run, seed, run->response_gate_ms));
    json_t *delivered = json_pack("{s:O?, s:O?}", "outputs", json_object_get(outcome->response, "outputs"),
                                  "changed", json_object_get(outcome->response, "changed"));
    outcome->comparison = side_ask(trial, &trial->reference, "compare", delivered);
    return json_get_bool(outcome->comparison, "agrees", false);
}

static void report_mismatch(LaneTrial *trial, const LaneRun *run, const json_t *comparison) {
    const char *code = json_get_bool(comparison, "changes_input", false) ? "input_modified"
                       : run->is_checked                                 ? "wrong_output"
                                                                         : "wrong_when_timed";
    const char *message = json_get_string(comparison, "message", "the outputs differ");
    const char *hint = run->is_checked
                           ? json_get_string(comparison, "hint", NULL)
                           : "Keep nothing from an earlier call. Another stream must wait for the "
                             "current one first, and the current one for it before forward returns.";
    if (json_get_bool(comparison, "is_random", false))
        findings_unsupported(
            trial->findings, GAP_FEATURE, 0, NULL,
            "the reference draws random numbers, and the response need not draw the same: %s", message);
    else
        findings_error(trial->findings, code, 0, hint, "on %s inputs, %s", run->inputs, message);
}

void trial_judge_run(LaneTrial *trial, const LaneRun *run, const LaneOutcome *outcome) {
    const char *failure = json_get_string(outcome->reference, "failure", NULL);
    if (trial_is_over(trial))
        return;
    if (failure)
        findings_unsupported(trial->findings, GAP_NO_TASK, 0, "Mend the problem.", "the reference fails: %s",
                             failure);
    else if (json_get_integer(outcome->response, "launches", 0) == 0)
        findings_error(trial->findings, "no_launch", 0,
                       "Launch the kernel in every call, with no fallback to PyTorch and no stored answer.",
                       "on %s inputs, forward launches none of the response's kernels", run->inputs);
    else if (!json_get_bool(outcome->comparison, "agrees", false))
        report_mismatch(trial, run, outcome->comparison);
}

static int capability_of(const Target *target) {
    return 10 * target->major + target->minor;
}

/* What Triton makes for one generation need not assemble for another. Its code for sm_89 and before does, and
 * has the matrix instructions and the pipelining of SM12x. */
static int triton_capability(const LaneTrial *trial) {
    const int portable = 89;
    const Target *target = trial->order->target;
    if (trial->card == NULL || trial->card->major == target->major)
        return capability_of(target);
    return (int)fmin(portable, fmin(capability_of(target), capability_of(trial->card)));
}

void trial_set_up(LaneTrial *trial) {
    const LaneOrder *order = trial->order;
    const Target *target = order->target;
    json_int_t seed = next_seed(trial);
    side_order(trial, &trial->reference, "pose",
               json_pack("{s:o, s:O?, s:I}", "source", json_from_text(order->problem), "sizes", order->sizes,
                         "seed", seed));
    json_decref(
        side_ask(trial, &trial->response, "load",
                 json_pack("{s:o, s:i, s:i}", "source", json_from_text(order->python), "capability",
                           triton_capability(trial), "most_shared_bytes", target->shared_per_block_opt_in)));
    trial->reference.sent_at_ms = clock_ms(); /* It is not late for having waited. */
    json_auto_t *problem = side_answer(trial, &trial->reference);
    json_object_update(trial->facts, problem);
    json_decref(side_ask(trial, &trial->response, "construct", json_pack("{s:I}", "seed", seed)));
}

/* Both models are built from one seed, which gives most responses the reference's weights, and whatever they
 * derive from those. The others are handed them. */
static bool share_weights(LaneTrial *trial) {
    json_decref(side_ask(trial, &trial->reference, "share_weights", NULL));
    json_auto_t *answer = side_ask(trial, &trial->response, "adopt_weights", NULL);
    return json_get_bool(answer, "has_adopted", false);
}

static void list_case(LaneTrial *trial, const char *inputs, const json_t *comparison) {
    bool passed = !trial_is_over(trial);
    double share_right = fmin(fmax(json_get_double(comparison, "share_right", 0), 0), 1);
    json_array_append_new(trial->cases,
                          json_pack("{s:{}, s:s, s:s, s:b, s:o, s:o}", "sizes", "pattern", inputs, "engine",
                                    trial->card ? "gpu" : "cpu", "passed", passed, "credit",
                                    json_rounded(case_credit(passed, share_right), 4), "max_relative_error",
                                    json_rounded(json_get_double(comparison, "relative_error", NAN), 12)));
}

/* Says whether the reference's output differs from that of the first case. */
static bool check_case(LaneTrial *trial, size_t index) {
    LaneRun run = {cases[index].inputs, index == 0 ? FULL_COMPARISON : LATER_COMPARISON, .is_checked = true};
    SCOPED_OUTCOME(outcome);
    if (!trial_run(trial, &run, &outcome) && index == 0 && outcome.comparison && share_weights(trial))
        trial_run(trial, &run, &outcome);
    if (cases[index].may_be_invalid && json_object_get(outcome.reference, "failure")) {
        /* A failed assertion on the card ends its context. */
        trial->lessons->skipped_cases |= 1U << index;
        trial->must_restart = true;
    }
    trial_judge_run(trial, &run, &outcome);
    if (outcome.comparison && json_get_bool(outcome.reference, "is_undefined", false) &&
        !trial_is_over(trial))
        trial->planned_cases--;
    else if (outcome.comparison)
        list_case(trial, run.inputs, outcome.comparison);
    return json_get_bool(outcome.reference, "has_moved", false);
}

void trial_check_cases(LaneTrial *trial) {
    unsigned skipped = trial->lessons->skipped_cases;
    trial->planned_cases = COUNT_OF(cases) - (size_t)__builtin_popcount(skipped);
    bool has_moved = false;
    for (size_t i = 0; i < COUNT_OF(cases) && !trial_is_over(trial); i++)
        if (!(skipped & 1U << i))
            has_moved |= check_case(trial, i);
    if (!has_moved && !trial_is_over(trial))
        findings_warning(trial->findings, "constant_output", 0, NULL,
                         "the problem's output barely depends on its inputs, so a pass proves little");
}

/* The launches are dropped, which may well make the model fail. So this comes last, and finds nothing else.
 */
void trial_check_that_kernels_matter(LaneTrial *trial) {
    if (trial_is_over(trial) || findings_find(trial->findings, "constant_output"))
        return;
    Findings *findings = trial->findings;
    Findings ignored = {.arena = trial->arena};
    trial->findings = &ignored;
    LaneRun run = {"jittered", QUICK_COMPARISON, .is_checked = true, .drops_launches = true};
    SCOPED_OUTCOME(outcome);
    bool is_right_without = trial_run(trial, &run, &outcome);
    /* A kernel may change only some inputs, as a ReLU in place does. */
    for (size_t i = 0; i < COUNT_OF(cases) && is_right_without; i++) {
        run.inputs = cases[i].inputs;
        if (cases[i].may_be_invalid && !(trial->lessons->skipped_cases & 1U << i))
            is_right_without = trial_run(trial, &run, &outcome);
    }
    trial->findings = findings;
    trial->is_broken = trial->must_restart = false;
    if (is_right_without)
        findings_error(findings, "no_launch", 0, "Compute the result in the kernel, and return that.",
                       "the outputs are the same when none of the response's kernels run");
}
