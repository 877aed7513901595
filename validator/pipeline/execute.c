/* Which engine sees a candidate when.
 *
 * The CPU engine comes first, in two workers side by side: one checks the small cases, and one samples the
 * benchmark size for counters. With a GPU they only screen, within a budget, and the card decides on whatever
 * they pass. Without one, or when the card lacks an instruction, the CPU engine decides. */
#include "validator/pipeline/validation.h"

#include "base/json.h"

enum {
    SCREENING_STEPS = 4 * 1000 * 1000,
    DECIDING_STEPS = 400 * 1000 * 1000,
    WHOLE_PROGRAM_STEPS = 60 * 1000 * 1000,
};

typedef struct {
    Validation *validation;
    const Crew *crew;
    const Build *build;
    Build reference;
    Findings *findings;
    json_t *report, *profile; /* Judges' reports: of the engine that decided, and of the sample. */
    bool on_gpu;
} Execution;

static Trial trial_of(const Execution *execution, unsigned parts, bool on_gpu) {
    const Validation *validation = execution->validation;
    Trial trial = {
        .task = validation->task,
        .pinned = validation->pinned,
        .seed = validation->seed,
        .parts = parts,
        .decides = (parts & JUDGE_LARGE) != 0,
        .candidate = build_program(execution->build, validation->target, on_gpu),
    };
    if (parts & JUDGE_SMALL)
        trial.reference = build_program(&execution->reference, validation->target, on_gpu);
    return trial;
}

static void start_cpu(Errand *errand, const Execution *execution, unsigned parts, json_int_t steps) {
    Trial trial = trial_of(execution, parts, false);
    Message request = trial_to_message(&trial);
    json_object_set_new(request.body, "steps", json_integer(steps));
    errand_start(errand, execution->crew, ROLE_CPU, 0, request);
}

static void keep_report(json_t **report, Message *answer) {
    json_decref(*report);
    *report = json_incref(json_object_get(answer->body, "report"));
    json_decref(answer->body);
}

static bool finish_cpu(Errand *errand, Execution *execution, json_t **report, Findings *findings,
                       Error *error) {
    Message answer;
    bool finished = errand_finish(errand, execution->validation->arena, &answer, findings, error);
    keep_report(report, &answer);
    return finished;
}

static bool has_code_at(const Findings *findings, const Finding *finding) {
    for (const Finding *known = findings->items; known < findings->items + findings->count; known++)
        if (known->line == finding->line && known->severity == finding->severity &&
            strcmp(known->code, finding->code) == 0)
            return true;
    return false;
}

/* What an engine that does not decide could not do is no gap in the verdict. Nor is its running out of time
 * at a large size a fault: the engine that decides will say. */
static void adopt(Execution *execution, const Findings *found, bool decides, bool is_sample) {
    for (const Finding *item = found->items; item < found->items + found->count; item++) {
        Finding finding = *item;
        if (is_sample && strcmp(finding.code, "timeout") == 0)
            continue;
        if (!decides && finding.gap != GAP_NONE && finding.gap != GAP_INSTRUCTION)
            continue;
        if (!decides && finding.gap == GAP_INSTRUCTION) {
            finding.code = "hazards_unchecked";
            finding.severity = SEVERITY_INFO;
            finding.gap = GAP_NONE;
        }
        if (!has_code_at(execution->findings, &finding))
            findings_add(execution->findings, finding);
    }
}

static Findings no_findings(const Execution *execution) {
    return (Findings){.arena = execution->validation->arena, .stage = STAGE_COMPILE_EXECUTE};
}

static bool finish_checks(Errand *errand, Execution *execution, bool decides, Error *error) {
    Findings found = no_findings(execution);
    bool finished = finish_cpu(errand, execution, &execution->report, &found, error);
    adopt(execution, &found, decides, false);
    return finished;
}

static bool finish_profile(Errand *errand, Execution *execution, Error *error) {
    Findings found = no_findings(execution);
    bool finished = finish_cpu(errand, execution, &execution->profile, &found, error);
    if (!findings_first_error(execution->findings))
        adopt(execution, &found, false, true);
    return finished;
}

static bool decide_on_cpu(Execution *execution, Error *error) {
    SCOPED_ERRAND(checks);
    execution->on_gpu = false;
    start_cpu(&checks, execution, JUDGE_SMALL | JUDGE_REPEATS | JUDGE_LARGE, DECIDING_STEPS);
    return finish_checks(&checks, execution, true, error);
}

static bool decide_on_gpu(Execution *execution, Error *error) {
    Validation *validation = execution->validation;
    Trial trial = trial_of(execution, JUDGE_SMALL | JUDGE_REPEATS | JUDGE_LARGE | JUDGE_BENCHMARK, true);
    trial.baseline_ms = validation_baseline_ms(validation);
    Build baseline __attribute__((cleanup(build_release))) = {0};
    if (trial.baseline_ms == 0 && validation->task->baseline.size > 0) {
        if (!validation_task_code(validation, "solve", &baseline, error))
            return false;
        trial.baseline = build_program(&baseline, validation->target, true);
    }
    Findings found = no_findings(execution);
    Message answer;
    if (!cards_run(validation->validator->cards, &trial, validation->urgent, validation->arena, &answer,
                   &found, error))
        return false;
    keep_report(&execution->report, &answer);
    const Finding *gap = findings_first_gap(&found);
    if (gap && gap->gap == GAP_INSTRUCTION && !findings_first_error(&found))
        return decide_on_cpu(execution, error);

    execution->on_gpu = true;
    adopt(execution, &found, true, false);
    double baseline_ms = json_get_double(json_object_get(execution->report, "benchmark"), "baseline_ms", 0);
    if (trial.baseline_ms == 0 && baseline_ms > 0)
        validation_keep_baseline_ms(validation, baseline_ms);
    return true;
}

/* The screen starts before the kernels' registers and shared memory are known. It can only miss a launch that
 * they forbid, which the card's run then finds. */
void validation_start_screen(void *context, const Build *build) {
    Validation *validation = context;
    Execution execution = {.validation = validation, .crew = &validation->validator->crew, .build = build};
    Error ignored; /* validation_execute meets it again. */
    if (validation_task_code(validation, "reference", &execution.reference, &ignored))
        start_cpu(&validation->screen, &execution, JUDGE_SMALL, SCREENING_STEPS);
    build_release(&execution.reference);
}

static bool run_task(Execution *execution, Error *error) {
    Validation *validation = execution->validation;
    SCOPED_ERRAND(profile);
    start_cpu(&profile, execution, JUDGE_PROFILE, 0);
    if (!validation_task_code(validation, "reference", &execution->reference, error))
        return false;
    if (execution->build->card_cubin.size == 0)
        return decide_on_cpu(execution, error) && finish_profile(&profile, execution, error);
    if (!finish_checks(&validation->screen, execution, false, error))
        return false;
    /* Where pinned sizes left no small case, the sample is the only screen. Otherwise the card need not wait.
     */
    bool was_screened = json_array_size(json_object_get(execution->report, "cases")) > 0;
    if (!was_screened && !finish_profile(&profile, execution, error))
        return false;
    if (!findings_first_error(execution->findings) && !decide_on_gpu(execution, error))
        return false;
    return !was_screened || finish_profile(&profile, execution, error);
}

static bool run_whole_program(Execution *execution, Error *error) {
    SCOPED_ERRAND(errand);
    start_cpu(&errand, execution, 0, WHOLE_PROGRAM_STEPS);
    return finish_checks(&errand, execution, false, error);
}

static json_t *array_or_empty(json_t *value) {
    return json_is_array(value) ? json_incref(value) : json_array();
}

static json_t *summarise(const Execution *execution, json_int_t planned, json_int_t passed,
                         json_int_t sampled) {
    SCOPED_BUFFER(summary);
    buffer_format(&summary, "%lld of %lld cases passed in full on the %s.", passed, planned,
                  execution->on_gpu ? "GPU" : "CPU engine");
    if (sampled > 0)
        buffer_format(&summary,
                      " In %lld more, the CPU engine checked the launches and ran sampled blocks for "
                      "hazards, without checking the output.",
                      sampled);
    return json_from_text(buffer_text(&summary));
}

static json_t *coverage_of(const Execution *execution) {
    const json_t *cases = json_object_get(execution->report, "cases");
    json_int_t passed = 0;
    json_t *largest = NULL;
    double largest_volume = 0;
    for (size_t i = 0; i < json_array_size(cases); i++) {
        passed += json_get_bool(json_array_get(cases, i), "passed", false);
        json_t *sizes = json_object_get(json_array_get(cases, i), "sizes");
        double volume = 1;
        for (void *size = json_object_iter(sizes); size; size = json_object_iter_next(sizes, size))
            volume *= json_number_value(json_object_iter_value(size));
        largest = volume > largest_volume ? sizes : largest;
        largest_volume = fmax(largest_volume, volume);
    }
    json_int_t planned = json_get_integer(execution->report, "planned", 0);
    json_int_t sampled = json_get_integer(execution->report, "sampled", 0) +
                         json_get_integer(execution->profile, "sampled", 0);
    json_t *summary = summarise(execution, planned, passed, sampled);
    return json_pack("{s:I, s:I, s:I, s:f, s:O?, s:o}", "cases", planned, "passed", passed, "sampled",
                     sampled, "gpu_ms", json_get_double(execution->report, "gpu_ms", 0), "largest_sizes",
                     largest, "summary", summary);
}

/* A candidate is right only when every planned case is known to have passed. */
static void require_coverage(Execution *execution, const json_t *coverage) {
    json_int_t planned = json_get_integer(coverage, "cases", 0);
    json_int_t passed = json_get_integer(coverage, "passed", 0);
    if (findings_stop(execution->findings) || (planned > 0 && passed >= planned))
        return;
    findings_unsupported(
        execution->findings, GAP_SIZES, 0, execution->on_gpu ? NULL : "Run it on a machine with a GPU.",
        "no engine here could run it in full at its sizes (%lld of %lld cases finished)", passed, planned);
}

static void write_examination(Execution *execution) {
    const Validation *validation = execution->validation;
    json_t *examination = validation->examination;
    const Cards *cards = validation->validator->cards;
    cards_write_engine(execution->on_gpu ? cards : NULL, validation->target, examination);
    json_object_set_new(examination, "cases", array_or_empty(json_object_get(execution->report, "cases")));
    json_t *launches = json_object_get(execution->profile, "launches");
    if (json_array_size(launches) == 0)
        launches = json_object_get(execution->report, "launches");
    json_object_set_new(examination, "launches", array_or_empty(launches));
    json_object_set(examination, "work", json_object_get(execution->report, "work"));
    json_object_set(examination, "benchmark_ms", json_object_get(execution->report, "benchmark_ms"));
    if (json_is_object(json_object_get(execution->report, "benchmark")))
        json_object_set(examination, "benchmark", json_object_get(execution->report, "benchmark"));
    if (validation->task) {
        json_t *coverage = coverage_of(execution);
        require_coverage(execution, coverage);
        json_object_set_new(examination, "coverage", coverage);
    }
}

bool validation_execute(Validation *validation, const BuildOrder *order, Build *build, Findings *findings,
                        Error *error) {
    if (!build_finish_for_card(&validation->validator->crew, validation->arena, order, build, error))
        return false;
    Execution execution = {
        .validation = validation,
        .crew = &validation->validator->crew,
        .build = build,
        .findings = findings,
    };
    bool executed = validation->task ? run_task(&execution, error) : run_whole_program(&execution, error);
    if (executed)
        write_examination(&execution);
    build_release(&execution.reference);
    json_decref(execution.report);
    json_decref(execution.profile);
    return executed;
}
