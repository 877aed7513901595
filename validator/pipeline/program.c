/* Which engine sees a Python program when, and at which sizes.
 *
 * The CPU engine first samples the problem's own sizes on hollow tensors, which builds the kernels, gives
 * their counters and shows how slow they are. It then runs every case in full, at reduced sizes if the
 * problem's own are too large for it. A card, if there is one, decides last.
 *
 * A prompt asks for one shape. So a failure at reduced sizes is final only if the reduction cannot have
 * caused it, and otherwise the card decides, or the verdict is provisional. */
#include "validator/pipeline/program.h"

#include "base/json.h"
#include "validator/verdict/costs.h"

enum {
    /* For each case of a PyTorch problem. Sizes are chosen for far fewer. */
    CASE_STEPS = 24 * 1000 * 1000,
    DEAR_CASE_STEPS = 60 * 1000 * 1000,
    SECOND_TRY_SHRINKING = 64,
    PROBLEM_NUMBER_DIGITS = 12,
    PORTABLE_CAPABILITY = 89,
};

static bool has_code(const Finding *finding, const char *const *codes) {
    while (*codes && strcmp(*codes, finding->code) != 0)
        codes++;
    return *codes != NULL;
}

static bool is_fault_of_source(const Finding *finding) {
    static const char *const codes[] = {"syntax_error",     "truncated",   "compile_error",
                                        "forbidden_api",    "removed_api", "wrong_signature",
                                        "arch_unsupported", NULL};
    return finding->severity == SEVERITY_ERROR && has_code(finding, codes);
}

static bool is_hazard(const Finding *finding) {
    return has_code(finding, (const char *[]){"race", "barrier_divergence", NULL});
}

/* A sample has made-up data, and is believed only about what kernels and their launches did. */
static bool is_believed_of_sample(const Finding *finding) {
    static const char *const codes[] = {
        "out_of_bounds",       "misaligned", "invalid_launch", "refused_size", "device_pointer_on_host",
        "undefined_behaviour", NULL};
    return has_code(finding, codes) || is_hazard(finding) || is_fault_of_source(finding) ||
           finding->gap == GAP_INSTRUCTION;
}

static bool is_no_error(const Finding *finding) {
    return finding->severity != SEVERITY_ERROR && strcmp(finding->code, "constant_output") != 0;
}

static Trial trial_at(const ProgramRun *run, unsigned parts, const Sizing *sizing, NamedNumbers reduced) {
    Trial trial = validation_trial(run->validation, parts);
    if (run->posing.source == NULL)
        return trial;
    trial.posing = ARENA_NEW(run->validation->arena, Posing);
    *trial.posing = run->posing;
    trial.posing->reduced = reduced;
    trial.posing->undefined = sizing->undefined;
    trial.posing->undefined_count = sizing->undefined_count;
    return trial;
}

static bool was_too_large(const Evidence *evidence, const Findings *found) {
    return findings_stop(found) ? !findings_first_error(found) && !findings_would_recur(found)
                                : !evidence_is_complete(evidence);
}

/* Reduced sizes only screen for a card, and cases that are dear there are not worth many. */
static bool watch_cases(ProgramRun *run, const Sizing *sizing, Findings *found, Error *error) {
    bool only_screens = run->card && sizing->for_cpu.count > 0;
    Trial trial = trial_at(run, JUDGE_CHECKS | (only_screens ? 0 : JUDGE_IDLE), sizing, sizing->for_cpu);
    trial.steps = trial.posing == NULL ? DECIDING_STEPS : sizing->is_dear ? DEAR_CASE_STEPS : CASE_STEPS;
    if (trial.posing)
        trial.posing->is_brief =
            only_screens || (sizing->is_dear && (run->card || sizing->for_cpu.count > 0));
    return !sizing->fits_cpu || program_trial(run, trial, false, &run->trials.watched, found, error);
}

static double steps_of(const ProgramRun *run) {
    const Evidence *sampled = &run->trials.profile;
    Profile profile = {run->validation->target, sampled->launches, run->kernels,
                       .work = sampled->work ? *sampled->work : (Workload){0}};
    return PROFILE_COUNTER(&profile, instructions);
}

/* Kernels that are far slower than their sample suggested get a second try, at smaller sizes. */
static bool size_and_watch(ProgramRun *run, Sizing *sizing, Findings *of_problem, Findings *found,
                           Error *error) {
    if (run->posing.source == NULL)
        return watch_cases(run, sizing, found, error);
    double own_steps = steps_of(run);
    if (!program_size(run, own_steps, sizing, of_problem, error) || findings_stop(of_problem))
        return findings_stop(of_problem);
    if (!watch_cases(run, sizing, found, error))
        return false;
    if (!sizing->fits_cpu || sizing->is_dear || !was_too_large(&run->trials.watched, found))
        return true;
    own_steps = SECOND_TRY_SHRINKING * fmax(own_steps, CASE_STEPS);
    return program_size(run, own_steps, sizing, of_problem, error) && watch_cases(run, sizing, found, error);
}

static bool profile_own_sizes(ProgramRun *run, Findings *found, Error *error) {
    Trial trial = trial_at(run, JUDGE_PROFILE, &(Sizing){0}, (NamedNumbers){0});
    trial.is_hollow = trial.posing != NULL;
    return program_trial(run, trial, false, &run->trials.profile, found, error);
}

static bool is_hazard_error(const Finding *finding) {
    return finding->severity == SEVERITY_ERROR && is_hazard(finding);
}

/* A sample is blind to the hazards of a kernel that reads what an earlier one, only sampled, would write. A
 * credulous sample is not, and a hazard that it shares with the reduced sizes is not the reduction's doing.
 */
static bool confirm_hazards(ProgramRun *run, const Findings *reduced, Findings *final, Error *error) {
    Findings hazards = findings_where(reduced, is_hazard_error), found;
    if (final->count > 0 || hazards.count == 0)
        return true;
    Trial trial = trial_at(run, JUDGE_PROFILE, &(Sizing){0}, (NamedNumbers){0});
    trial.is_hollow = trial.is_credulous = true;
    Evidence ignored = {0};
    if (!program_trial(run, trial, false, &ignored, &found, error))
        return false;
    for (const Finding *item = found.items; item < found.items + found.count; item++)
        if (findings_has_like(&hazards, item))
            findings_add(final, *item);
    return true;
}

/* Where Python needs the data that hollow tensors lack, the sample is of the sizes that the CPU ran. */
static bool profile_with_data(ProgramRun *run, const Sizing *sizing, Error *error) {
    if (run->trials.profile.sampled > 0 || run->posing.source == NULL ||
        !evidence_is_complete(&run->trials.watched))
        return true;
    Findings ignored;
    Trial trial = trial_at(run, JUDGE_PROFILE, sizing, sizing->for_cpu);
    trial.steps = CASE_STEPS; /* For kernels that run while the program loads. */
    return program_trial(run, trial, false, &run->trials.profile, &ignored, error);
}

/* The errors at reduced sizes that the reduction cannot have caused, and those at the problem's own. */
static Findings final_errors(const Findings *reduced, const Findings *own) {
    Findings final = findings_where(reduced, is_fault_of_source);
    for (const Finding *item = own->items; item < own->items + own->count; item++)
        if (item->severity == SEVERITY_ERROR &&
            (is_believed_of_sample(item) || findings_has_like(reduced, item)))
            findings_add(&final, *item);
    return final;
}

static bool run_on_card(ProgramRun *run, const Sizing *sizing, Findings *found, Error *error) {
    Validation *validation = run->validation;
    Trial trial = trial_at(run, JUDGE_CHECKS | JUDGE_BENCHMARK | JUDGE_IDLE, sizing, sizing->for_card);
    run->card_memory = sizing->card_bytes / (double)cards_memory_bytes(validation->validator->cards);
    Build baseline __attribute__((cleanup(build_release))) = {0};
    if (trial.task && !validation_add_baseline(validation, &trial, &baseline, error))
        return false;
    for (bool is_first = true, has_built = false;; is_first = false) {
        Findings of_builds = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
        if (!program_build_libraries(run, &has_built, &of_builds, error))
            return false;
        if (findings_stop(&of_builds))
            *found = of_builds;
        if (findings_stop(&of_builds) || !(is_first || has_built))
            break;
        if (!program_trial(run, trial, true, &run->trials.card, found, error))
            return false;
    }
    if (trial.task)
        validation_keep_baseline(validation, &trial, &run->trials.card);
    return true;
}

static int capability_of(const Target *target) {
    return 10 * target->major + target->minor;
}

static bool lacks_instruction(const Findings *found) {
    const Finding *gap = findings_first_error(found) ? NULL : findings_first_gap(found);
    return gap && gap->gap == GAP_INSTRUCTION;
}

/* Most of what Triton makes for the target runs on a card of another generation too. For the rest, its code
 * for sm_89 stands in. That is not what the target would run, so only a pass counts. */
static bool run_portably_on_card(ProgramRun *run, const Sizing *sizing, Findings *found, Error *error) {
    int own = run->source.capability;
    if (run->card->major == run->validation->target->major ||
        !text_is(json_get_text(run->validation->reading, "language"), "triton"))
        return true;
    Findings portable = {.arena = found->arena, .stage = found->stage};
    run->source.capability = (int)fmin(PORTABLE_CAPABILITY, fmin(own, capability_of(run->card)));
    bool is_done = run_on_card(run, sizing, &portable, error);
    run->source.capability = own;
    if (!findings_stop(&portable))
        *found = portable;
    return is_done;
}

/* A hazard that shows only at reduced sizes may be the reduction's doing. It is no error, and no gold. */
static void adopt_screen(ProgramRun *run, const Findings *watched, Findings *findings) {
    Findings remarks = findings_where(watched, is_no_error);
    trials_adopt(&run->trials, findings, &remarks, false);
    for (const Finding *item = watched->items; item < watched->items + watched->count; item++) {
        if (!is_hazard_error(item))
            continue;
        Finding warning = *item;
        warning.severity = SEVERITY_WARNING;
        findings_add(findings, warning);
        run->trials.unwatched =
            "A hazard showed at reduced sizes, and could not be ruled out at the problem's own.";
    }
}

static bool decide(ProgramRun *run, const Sizing *sizing, const Findings *watched, Findings *findings,
                   Error *error) {
    Examination *examination = run->validation->examination;
    Findings on_card = {.arena = findings->arena, .stage = findings->stage};
    bool has_card = run->card && (sizing->fits_card || run->posing.source == NULL);
    if (has_card && !run_on_card(run, sizing, &on_card, error))
        return false;
    if (lacks_instruction(&on_card) && !run_portably_on_card(run, sizing, &on_card, error))
        return false;
    run->trials.is_card_deciding = has_card && !lacks_instruction(&on_card);
    examination->reduced = run->trials.is_card_deciding ? sizing->for_card : sizing->for_cpu;
    trials_adopt(&run->trials, findings, run->trials.is_card_deciding ? &on_card : watched, true);
    if (run->trials.is_card_deciding)
        adopt_screen(run, watched, findings);
    return true;
}

static bool check_large_values(ProgramRun *run, Findings *findings, Error *error) {
    Trial trial = validation_trial(run->validation, JUDGE_VALUES);
    for (; trial.task && trial.shard < VALUE_SHARDS && trials_need_values(&run->trials, findings);
         trial.shard++) {
        Findings found;
        if (!program_trial(run, trial, false, &run->trials.valued[trial.shard], &found, error))
            return false;
        trials_adopt(&run->trials, findings, &found, true);
    }
    return true;
}

static bool run_trials(ProgramRun *run, Findings *findings, Error *error) {
    Findings watched = {.arena = findings->arena, .stage = findings->stage}, sampled = watched;
    Sizing sizing = {.fits_cpu = true};
    if (!profile_own_sizes(run, &sampled, error))
        return false;
    Findings final = findings_where(&sampled, is_fault_of_source);
    Findings believed = findings_where(&sampled, is_believed_of_sample);
    bool has_failed = final.count > 0 || (run->posing.source && findings_first_error(&believed));
    if (!has_failed && !size_and_watch(run, &sizing, findings, &watched, error))
        return false;
    bool is_reduced = sizing.for_cpu.count > 0 || !sizing.fits_cpu;
    final = !is_reduced && findings_first_error(&watched) ? watched : final_errors(&watched, &sampled);
    if (!confirm_hazards(run, &watched, &final, error))
        return false;
    findings_add_all(findings, &final);
    if (findings_stop(findings))
        return true;
    trials_adopt(&run->trials, findings, &believed, false);
    return profile_with_data(run, &sizing, error) && decide(run, &sizing, &watched, findings, error) &&
           check_large_values(run, findings, error);
}

static Posing posing_of(const Validation *validation) {
    Posing posing = {
        .source = json_get_string(validation->reading, "problem", NULL),
        .sizes = json_object_get(validation->record, "sizes"),
        .precision = validation_precision(validation),
        .seed = validation->seed >> 32,
    };
    posing.sizes = json_object_size(posing.sizes) > 0 ? posing.sizes : NULL;
    SCOPED_BUFFER(posed);
    buffer_append_string(&posed, posing.source);
    if (posing.sizes)
        json_append(&posed, posing.sizes);
    if (posing.precision && strcmp(posing.precision, "fp32") != 0)
        buffer_append_string(&posed, posing.precision);
    Sha256 hash = sha256_of(buffer_text(&posed));
    hash.hex[PROBLEM_NUMBER_DIGITS] = '\0';
    posing.number = strtoll(hash.hex, NULL, 16);
    return posing;
}

/* Without a problem, the program is only loaded, which builds its extensions. */
static bool run_with_or_without_problem(ProgramRun *run, Findings *findings, Error *error) {
    Validation *validation = run->validation;
    if (run->posing.source)
        return run_trials(run, findings, error);
    if (validation->task)
        return validation_task_code(validation, "reference", &run->reference, error) &&
               run_trials(run, findings, error);
    Trial trial = validation_trial(validation, 0);
    trial.steps = DEAR_CASE_STEPS;
    Findings found;
    bool is_done = program_trial(run, trial, false, &run->trials.watched, &found, error);
    found = findings_where(&found, is_fault_of_source);
    findings_add_all(findings, &found);
    return is_done;
}

bool validation_run_program(Validation *validation, const Build *launcher, Findings *findings, Error *error) {
    Python *python = validation->validator->python;
    if (!python_start(python, error))
        return false;
    const json_t *reading = validation->reading;
    ProgramRun run = {
        .validation = validation,
        .card = python_cards(python) && (!launcher || launcher->card_cubin.size > 0)
                    ? cards_kind(python_cards(python))
                    : NULL,
        .posing = posing_of(validation),
        .launcher = launcher,
        .kernels = validation_hold(validation, launcher ? json_copy(launcher->kernels) : json_array()),
        .trials = trials_none(),
    };
    run.source = (ProgramSource){
        .source = json_get_string(reading, "program", ""),
        .companion = json_get_string(reading, "companion", ""),
        .extension = json_object_get(reading, "extension"),
        .ends_response = json_get_bool(reading, "ends_response", false),
        .capability = capability_of(validation->target),
    };
    bool is_done = run_with_or_without_problem(&run, findings, error);
    if (is_done)
        validation_conclude(validation, &run.trials, findings);
    validation->examination->kernels = run.kernels;
    validation->ptx = arena_text(validation->arena, buffer_text(&run.ptx));
    buffer_free(&run.ptx);
    build_release(&run.reference);
    return is_done;
}
