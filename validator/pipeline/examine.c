/* Building and running a source, or recalling how that went. */
#include "validator/pipeline/validation.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/random.h"
#include "validator/parsing/parsing.h"

static Text unit_text(const Validation *validation, const char *part) {
    return json_get_text(json_object_get(validation->reading, "unit"), part);
}

static json_t *hash_or_null(Text text) {
    return text.size > 0 ? json_string(sha256_of(text).hex) : json_null();
}

/* A guess of ours never makes a kernel wrong: what failed under one is kept as a warning. */
static void add_excused(Findings *findings, const Findings *found, bool (*is_excused)(const Finding *)) {
    const Finding *first = NULL;
    for (const Finding *item = found->items; item < found->items + found->count; item++) {
        Finding finding = *item;
        if (finding.severity == SEVERITY_ERROR && is_excused && is_excused(item)) {
            finding.severity = SEVERITY_WARNING;
            first = first ? first : item;
        }
        findings_add(findings, finding);
    }
    if (first)
        findings_unsupported(
            findings, GAP_GUESS, 0,
            "Name the `task` in the record, and give the response a launcher or the record a `launch`.",
            "the task or the launch was guessed, and under that guess: %s", first->message);
}

static bool is_misfit(const Finding *finding) {
    return strcmp(finding->code, "wrong_signature") == 0;
}

static bool is_any(const Finding *finding) {
    (void)finding;
    return true;
}

/* A decompilation and its original ran under the same guess, so a mere difference in output is evidence. That
 * is not so after a hazard, or where atomics let the order of threads show. */
static bool differs_from_original(const Task *task, const Findings *ran) {
    if (task == NULL || task->decompiles == NULL)
        return false;
    for (const Finding *item = ran->items; item < ran->items + ran->count; item++)
        if (item->severity == SEVERITY_ERROR && strcmp(item->code, "wrong_output") != 0)
            return false;
    return ran->count == 0 || !parsing_may_have_atomics(task->reference_ptx);
}

/* Meeting a limit can depend on the machine's load, so it is tried again. */
static bool is_worth_keeping(const Findings *findings) {
    const Finding *gap = findings_first_gap(findings);
    return gap == NULL || gap->gap != GAP_LIMIT;
}

/* The configurations of one sweep may share what was measured, but another sweep measures for itself. */
static json_t *sweep_of(const Validation *validation) {
    return validation->defines ? json_object_get(validation->record, "run") : NULL;
}

/* Configurations often differ in a macro that changes no code. Those are run and timed once. */
static bool execute_once(Validation *validation, const BuildOrder *order, Build *build, Findings *findings,
                         Error *error) {
    Memo *memo = validation->validator->examinations;
    json_t *detail = json_pack("[O?, s, s, o]", sweep_of(validation), sha256_of(build->host_ptx).hex,
                               sha256_of(build->device_ptx).hex, sizes_to_json(&validation->pinned));
    Sha256 key = validation_key(validation, "execution", detail);
    Message kept = {0};
    if (memo_get_or_claim(memo, &key, validation->arena, &kept)) {
        json_object_update_new(validation->examination, kept.body);
        findings_add_json(findings, json_object_get(validation->examination, "findings"));
        json_object_set_new(validation->examination, "cached", json_true());
        return true;
    }
    bool executed = validation_execute(validation, order, build, findings, error);
    json_object_set_new(validation->examination, "findings", findings_to_json(findings));
    kept = (Message){.body = validation->examination};
    memo_put(memo, &key, executed && is_worth_keeping(findings) ? &kept : NULL);
    return executed;
}

static bool build_and_execute(Validation *validation, bool afresh, Build *build, Findings *findings,
                              Error *error) {
    const Validator *validator = validation->validator;
    bool is_guess = json_get_bool(validation->reading, "is_guess", false);
    bool can_run = unit_text(validation, "entry").size > 0 && !findings_stop(&validation->findings);
    BuildOrder order = {
        .reading = validation->reading,
        .target = validation->target,
        .card = can_run && validation->task && validator->cards ? cards_kind(validator->cards) : NULL,
        .checks_spaces = true,
    };
    order.when_translated = order.card ? validation_start_screen : NULL;
    order.context = validation;
    Findings built = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    if (!build_for_target(&validator->crew, validation->arena, &order, build, &built, error))
        return false;
    add_excused(findings, &built, is_guess ? is_misfit : NULL);
    if (!can_run || findings_stop(findings))
        return true;
    Findings ran = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    bool may_share = validation->defines && !afresh;
    if (!(may_share ? execute_once : validation_execute)(validation, &order, build, &ran, error))
        return false;
    add_excused(findings, &ran, is_guess && !differs_from_original(validation->task, &ran) ? is_any : NULL);
    return true;
}

static bool run_as_cuda(Validation *validation, bool afresh, Findings *findings, Error *error) {
    Build build = {0};
    bool examined = build_and_execute(validation, afresh, &build, findings, error);
    validation->ptx = build.device_ptx;
    json_object_set(validation->examination, "kernels", build.kernels);
    json_object_set_new(validation->examination, "cubin", hash_or_null(build.cubin));
    errand_cancel(&validation->screen);
    build_release(&build);
    return examined;
}

static bool run_as_pytorch(Validation *validation, Findings *findings, Error *error) {
    LaneOrder order = {
        .python = json_get_text(validation->reading, "python"),
        .problem = json_get_text(validation->reading, "problem"),
        .sizes = json_object_get(validation->record, "sizes"),
        .target = validation->target,
        .seed = validation->seed,
        .urgent = validation->urgent,
    };
    return lane_examine(validation->validator->lane, &order, validation->examination, &validation->ptx,
                        findings, error);
}

static bool examine_now(Validation *validation, bool afresh, Error *error) {
    double start_ms = clock_ms();
    json_t *examination = validation->examination = json_object();
    random_secret(&validation->seed, sizeof validation->seed);
    json_object_set_new(examination, "seed", json_sprintf("%016" PRIx64, validation->seed));
    Findings findings = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    bool examined = validation->is_in_pytorch_lane ? run_as_pytorch(validation, &findings, error)
                                                   : run_as_cuda(validation, afresh, &findings, error);

    double benchmark_ms = json_get_double(examination, "benchmark_ms", 0);
    json_object_set_new(examination, "compile_execute_ms",
                        json_real(fmax(0, clock_ms() - start_ms - benchmark_ms)));
    json_object_set_new(examination, "findings", findings_to_json(&findings));
    json_object_set_new(examination, "ptx", hash_or_null(validation->ptx));
    return examined;
}

static Sha256 examination_key(const Validation *validation) {
    const json_t *reading = validation->reading;
    if (validation->is_in_pytorch_lane)
        return validation_key(validation, "pytorch",
                              json_pack("[O, O, O?]", json_object_get(reading, "python"),
                                        json_object_get(reading, "problem"),
                                        json_object_get(validation->record, "sizes")));
    json_t *detail = json_pack("[O?, O?, O?, b, o]", sweep_of(validation), json_object_get(reading, "unit"),
                               json_object_get(reading, "is_guess"), findings_stop(&validation->findings),
                               sizes_to_json(&validation->pinned));
    return validation_key(validation, "examination", detail);
}

static bool examine_or_recall(Validation *validation, Error *error) {
    Memo *memo = validation->validator->examinations;
    Sha256 key = examination_key(validation);
    Message kept = {0};
    if (memo_get_or_claim(memo, &key, validation->arena, &kept)) {
        validation->examination = kept.body;
        validation->ptx = kept.blobs[0];
        json_object_set_new(kept.body, "cached", json_true());
        return true;
    }
    bool examined = examine_now(validation, false, error);
    Findings findings = {.arena = validation->arena};
    findings_add_json(&findings, json_object_get(validation->examination, "findings"));
    kept = (Message){.body = validation->examination, .blobs = {validation->ptx}};
    memo_put(memo, &key, examined && is_worth_keeping(&findings) ? &kept : NULL);
    return examined;
}

static bool examine(Validation *validation, bool afresh, Error *error) {
    if (!(afresh ? examine_now(validation, true, error) : examine_or_recall(validation, error)))
        return false;
    findings_add_json(&validation->findings, json_object_get(validation->examination, "findings"));
    return true;
}

static bool wants_pytorch_lane(const Validation *validation) {
    return json_get_text(validation->reading, "problem").size > 0 && validation->defines == NULL &&
           !findings_first_error(&validation->findings) &&
           (validation->task == NULL || findings_first_gap(&validation->findings));
}

/* The lane starts from the Python, so nothing that the first lane made of the response still applies. */
static void enter_pytorch_lane(Validation *validation) {
    json_t *reading = validation->reading;
    json_t *python = json_object_get(reading, "python");
    json_object_set_new(reading, "unit", json_pack("{s:O}", "source", python));
    json_object_set_new(reading, "normalised", json_string(sha256_of(json_get_text(reading, "python")).hex));
    json_object_set_new(reading, "entry_kind", json_string("python"));
    json_object_del(reading, "entry_name");
    json_object_del(reading, "is_guess");
    json_decref(validation->examination);
    validation->examination = NULL;
    validation->findings.count = 0;
    validation->is_in_pytorch_lane = true;
}

bool validation_examine(Validation *validation, bool afresh, Error *error) {
    const Finding *gap = findings_first_gap(&validation->findings);
    if (findings_first_error(&validation->findings) || (gap && gap->gap == GAP_LIMIT))
        return true;
    bool has_lane = validation->validator->lane != NULL;
    bool is_worth_compiling =
        unit_text(validation, "source").size > 0 && !(has_lane && wants_pytorch_lane(validation));
    if (is_worth_compiling && !examine(validation, afresh, error))
        return false;
    if (!wants_pytorch_lane(validation))
        return true;
    if (has_lane) {
        enter_pytorch_lane(validation);
        return examine(validation, afresh, error);
    }
    findings_add(
        &validation->findings,
        (Finding){
            "needs_pytorch", SEVERITY_INFO, STAGE_API,
            .message =
                "kassay could judge this against the problem's Model if it were started with --python"});
    return true;
}
