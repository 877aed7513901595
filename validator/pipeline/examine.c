/* Building and running a source, or recalling how that went. */
#include "validator/pipeline/validation.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/random.h"
#include "validator/parsing/parsing.h"
#include "validator/source/lexer.h"

static Text unit_text(const Validation *validation, const char *part) {
    return json_get_text(json_object_get(validation->reading, "unit"), part);
}

static const char *hash_or_null(Arena *arena, Text text) {
    return text.size > 0 ? arena_string(arena, text_of(sha256_of(text).hex)) : NULL;
}

json_t *validation_hold(Validation *validation, json_t *value) {
    json_array_append_new(validation->held, value);
    return value;
}

Trial validation_trial(const Validation *validation, unsigned parts) {
    return (Trial){
        .task = json_get_text(validation->reading, "problem").size > 0 ? NULL : validation->task,
        .pinned = validation->pinned,
        .candidate.target = validation->target,
        .seed = validation->seed,
        .parts = parts,
        .decides = (parts & (JUDGE_LARGE | JUDGE_VALUES)) != 0,
    };
}

void validation_conclude(Validation *validation, const Trials *trials, Findings *findings) {
    Examination *examination = validation->examination;
    examination_conclude(examination, trials, validation_has_problem(validation), findings);
    const Evidence *evidence = &examination->evidence;
    if (validation_has_program(validation) && evidence->planned == 0 && evidence->launches.count == 0)
        return;
    const Cards *cards = trials->is_card_deciding ? validation->validator->cards : NULL;
    examination->engine = cards ? "gpu" : "cpu";
    examination->device = cards ? cards_name(cards) : "CPU engine";
    examination->arch = (cards ? cards_kind(cards) : validation->target)->name;
}

/* After false, the caller must call `remember`. */
static bool recall(Validation *validation, const Sha256 *key) {
    Message kept = {0};
    if (!memo_get_or_claim(validation->validator->examinations, key, validation->arena, &kept))
        return false;
    validation->examination = ARENA_NEW(validation->arena, Examination);
    Error ignored; /* `remember` wrote it. */
    codec_read(validation->arena, examination_fields, validation_hold(validation, kept.body),
               validation->examination, &ignored);
    validation->ptx = kept.blobs[0];
    validation->is_cached = true;
    return true;
}

static void remember(Validation *validation, const Sha256 *key, bool is_done) {
    Findings findings = {.arena = validation->arena};
    findings_add_json(&findings, validation->examination->findings);
    json_auto_t *body = codec_write(examination_fields, validation->examination);
    Message kept = {.body = body, .blobs = {validation->ptx}};
    memo_put(validation->validator->examinations, key,
             is_done && findings_would_recur(&findings) ? &kept : NULL);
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
        findings_unsupported(findings, GAP_GUESS, 0,
                             "Define `solve` with the task's signature, and launch the kernels from it.",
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

/* The configurations of one sweep may share what was measured, but another sweep measures for itself. */
static json_t *sweep_of(const Validation *validation) {
    return validation->defines ? json_object_get(validation->record, "run") : NULL;
}

/* Configurations often differ in a macro that changes no code. Those are run and timed once. */
static bool execute_once(Validation *validation, const BuildOrder *order, Build *build, Findings *findings,
                         Error *error) {
    json_t *detail = json_pack("[O?, s, s, o]", sweep_of(validation),
                               build->native ? build->native->name.hex : sha256_of(build->host_ptx).hex,
                               sha256_of(build->device_ptx).hex, sizes_to_json(&validation->pinned));
    Sha256 key = validation_key(validation, "execution", detail);
    if (recall(validation, &key)) {
        findings_add_json(findings, validation->examination->findings);
        return true;
    }
    bool executed = validation_execute(validation, order, build, findings, error);
    validation->examination->findings = validation_hold(validation, findings_to_json(findings));
    remember(validation, &key, executed);
    return executed;
}

static bool can_run(const Validation *validation) {
    return unit_text(validation, "entry").size > 0 && !findings_stop(&validation->findings);
}

static bool build_and_execute(Validation *validation, BuildOrder *order, bool afresh, Build *build,
                              Findings *findings, Error *error) {
    bool is_guess = json_get_bool(validation->reading, "is_guess", false);
    Findings built = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    if (!validation_build(validation, order, build, &built, error))
        return false;
    add_excused(findings, &built, is_guess ? is_misfit : NULL);
    if (!can_run(validation) || findings_stop(findings))
        return true;
    Findings ran = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    bool may_share = validation->defines && !afresh;
    if (!(may_share ? execute_once : validation_execute)(validation, order, build, &ran, error))
        return false;
    add_excused(findings, &ran, is_guess && !differs_from_original(validation->task, &ran) ? is_any : NULL);
    return true;
}

static bool run_launcher(Validation *validation, bool afresh, Findings *findings, Error *error) {
    Cards *cards = can_run(validation) && validation->task ? validation->validator->cards : NULL;
    BuildOrder order = {
        .when_translated = cards ? validation_start_screen : NULL,
        .reading = validation->reading,
        .target = validation->target,
        .card = cards ? cards_kind(cards) : NULL,
        .checks_spaces = true,
    };
    Build build = {0};
    bool examined = build_and_execute(validation, &order, afresh, &build, findings, error);
    if (examined && order.translate == NULL && findings_need_native(findings)) {
        *findings = (Findings){.arena = findings->arena, .stage = findings->stage};
        order_native(&order);
        examined = build_and_execute(validation, &order, afresh, &build, findings, error);
    }
    validation->ptx = build.device_ptx;
    validation->examination->kernels =
        build.kernels ? validation_hold(validation, json_incref(build.kernels)) : NULL;
    validation->examination->cubin_hash = hash_or_null(validation->arena, build.cubin);
    errand_cancel(&validation->screen);
    build_release(&build);
    return examined;
}

static bool may_follow_from_task(const Finding *finding) {
    return !word_is_any(text_of(finding->code),
                        "syntax_error truncated compile_error forbidden_api removed_api arch_unsupported");
}

static bool run_program(Validation *validation, Findings *findings, Error *error) {
    Findings ran = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    bool examined = validation_run_program(validation, NULL, &ran, error);
    add_excused(findings, &ran,
                json_get_bool(validation->reading, "is_guess", false) ? may_follow_from_task : NULL);
    return examined;
}

static bool examine_now(Validation *validation, bool afresh, Error *error) {
    double start_ms = clock_ms();
    Arena *arena = validation->arena;
    random_secret(&validation->seed, sizeof validation->seed);
    validation->seed >>= 1; /* JSON's integers have a sign. */
    validation->examination = ARENA_NEW(arena, Examination);
    *validation->examination = examination_none();
    validation->examination->seed = arena_format(arena, "%016" PRIx64, validation->seed);
    Findings findings = {.arena = arena, .stage = STAGE_COMPILE_EXECUTE};
    bool examined = validation_has_program(validation) ? run_program(validation, &findings, error)
                                                       : run_launcher(validation, afresh, &findings, error);
    Examination *examination = validation->examination;
    examination->compile_execute_ms =
        fmax(0, clock_ms() - start_ms - fmax(examination->evidence.benchmark_ms, 0));
    examination->findings = validation_hold(validation, findings_to_json(&findings));
    examination->ptx_hash = hash_or_null(arena, validation->ptx);
    return examined;
}

static Sha256 examination_key(const Validation *validation) {
    static const char *const read[] = {"unit",    "is_guess",  "problem",
                                       "program", "companion", "ends_response"};
    json_t *detail =
        json_pack("[O?, b, o, O?, s?]", sweep_of(validation), findings_stop(&validation->findings),
                  sizes_to_json(&validation->pinned),
                  validation_has_program(validation) ? json_object_get(validation->record, "sizes") : NULL,
                  validation_precision(validation));
    for (size_t i = 0; i < COUNT_OF(read); i++)
        json_array_append_new(detail, json_pack("O?", json_object_get(validation->reading, read[i])));
    return validation_key(validation, "examination", detail);
}

static bool examine_or_recall(Validation *validation, Error *error) {
    Sha256 key = examination_key(validation);
    if (recall(validation, &key))
        return true;
    bool examined = examine_now(validation, false, error);
    remember(validation, &key, examined);
    return examined;
}

bool validation_examine(Validation *validation, bool afresh, Error *error) {
    const Finding *gap = findings_first_gap(&validation->findings);
    if (findings_first_error(&validation->findings) || (gap && gap->gap == GAP_LIMIT) ||
        unit_text(validation, "source").size == 0)
        return true;
    if (validation_has_program(validation) && validation->validator->python == NULL) {
        if (validation_has_problem(validation))
            findings_unsupported(&validation->findings, GAP_PYTORCH, 0, NULL,
                                 "judging this response takes PyTorch");
        return true;
    }
    if (!(afresh ? examine_now(validation, true, error) : examine_or_recall(validation, error)))
        return false;
    findings_add_json(&validation->findings, validation->examination->findings);
    return true;
}
