/* Which engine sees a launcher when.
 *
 * The CPU engine comes first, in two workers side by side: one checks the small cases, and one samples the
 * timed size for counters. With a GPU they only screen, within a budget, and the card decides on whatever
 * they pass. Without one, or when the card lacks an instruction, the CPU engine decides. */
#include "validator/pipeline/validation.h"

#include "base/json.h"

enum {
    SCREENING_STEPS = 4 * 1000 * 1000,
    WHOLE_PROGRAM_STEPS = 60 * 1000 * 1000,
};

typedef struct {
    Validation *validation;
    const Build *build;
    Build reference;
    Findings *findings;
    Trials trials;
} Execution;

static Trial trial_of(const Execution *execution, unsigned parts, bool on_gpu) {
    Trial trial = validation_trial(execution->validation, parts);
    trial.candidate = build_program(execution->build, trial.candidate.target, on_gpu);
    if (parts & (JUDGE_SMALL | JUDGE_VALUES))
        trial.reference = build_program(&execution->reference, trial.candidate.target, on_gpu);
    return trial;
}

static void start_cpu(Errand *errand, const Execution *execution, unsigned parts, uint64_t steps) {
    Trial trial = trial_of(execution, parts, false);
    trial.steps = steps;
    errand_start(errand, &execution->validation->validator->crew, ROLE_CPU, 0, trial_to_message(&trial));
}

static bool finish_cpu(Errand *errand, Validation *validation, Evidence *evidence, Findings *found,
                       Error *error) {
    Arena *arena = validation->arena;
    Message answer;
    *found = (Findings){.arena = arena, .stage = STAGE_COMPILE_EXECUTE};
    bool is_answered = validation_await_judge(validation, errand, NULL, &answer, found, error);
    errand_cancel(errand);
    return is_answered && evidence_from_answer(arena, &answer, evidence, error);
}

static bool finish_checks(Errand *errand, Execution *execution, bool decides, Error *error) {
    Findings found;
    bool finished = finish_cpu(errand, execution->validation, &execution->trials.watched, &found, error);
    trials_adopt(&execution->trials, execution->findings, &found, decides);
    return finished;
}

static bool is_not_timeout(const Finding *finding) {
    return strcmp(finding->code, "timeout") != 0;
}

/* Running out of time at a large size is no fault: the engine that decides will say. */
static bool finish_profile(Errand *errand, Execution *execution, Error *error) {
    Findings found;
    bool finished = finish_cpu(errand, execution->validation, &execution->trials.profile, &found, error);
    found = findings_where(&found, is_not_timeout);
    if (!findings_first_error(execution->findings))
        trials_adopt(&execution->trials, execution->findings, &found, false);
    return finished;
}

static bool decide_on_cpu(Execution *execution, Error *error) {
    SCOPED_ERRAND(checks);
    start_cpu(&checks, execution, JUDGE_CHECKS, DECIDING_STEPS);
    return finish_checks(&checks, execution, true, error);
}

/* A judge of native host code asks for its process, so its trial cannot wait in the card's line. */
static bool run_on_card(Validation *validation, const Trial *trial, Message *answer, Findings *found,
                        Error *error) {
    Cards *cards = validation->validator->cards;
    if (trial->candidate.native == NULL)
        return cards_run(cards, trial, validation->urgent, validation->arena, answer, found, error);
    Loan loan = {.turn.is_urgent = validation->urgent};
    if (!cards_borrow(cards, &loan, error))
        return false;
    errand_send(loan.worker, trial_to_message(trial));
    bool is_answered = validation_await_judge(validation, loan.worker, NULL, answer, found, error);
    cards_hand_back(cards, &loan, json_get_bool(answer->body, "is_spent", true));
    return is_answered;
}

static bool decide_on_gpu(Execution *execution, Error *error) {
    Validation *validation = execution->validation;
    Trial trial = trial_of(execution, JUDGE_CHECKS | JUDGE_BENCHMARK, true);
    Build baseline __attribute__((cleanup(build_release))) = {0};
    Findings found = {.arena = validation->arena, .stage = STAGE_COMPILE_EXECUTE};
    Message answer;
    if (!validation_add_baseline(validation, &trial, &baseline, error) ||
        !run_on_card(validation, &trial, &answer, &found, error) ||
        !evidence_from_answer(validation->arena, &answer, &execution->trials.card, error))
        return false;
    const Finding *gap = findings_first_gap(&found);
    if (gap && gap->gap == GAP_INSTRUCTION && !findings_first_error(&found))
        return decide_on_cpu(execution, error);
    execution->trials.is_card_deciding = true;
    trials_adopt(&execution->trials, execution->findings, &found, true);
    validation_keep_baseline(validation, &trial, &execution->trials.card);
    return true;
}

/* The screen starts before the kernels' registers and shared memory are known. It can only miss a launch that
 * they forbid, which the card's run then finds. */
void validation_start_screen(void *context, const Build *build) {
    Validation *validation = context;
    Execution execution = {.validation = validation, .build = build};
    Error ignored; /* validation_execute meets it again. */
    errand_cancel(&validation->screen);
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
    bool was_screened = execution->trials.watched.case_count > 0;
    if (!was_screened && !finish_profile(&profile, execution, error))
        return false;
    if (!findings_first_error(execution->findings) && !decide_on_gpu(execution, error))
        return false;
    return !was_screened || finish_profile(&profile, execution, error);
}

/* It comes last, so that a kernel which is wrong at small sizes costs no more. */
static bool check_large_values(Execution *execution, Error *error) {
    Errand shards[VALUE_SHARDS];
    for (uint32_t i = 0; i < VALUE_SHARDS; i++) {
        Trial trial = trial_of(execution, JUDGE_VALUES, false);
        trial.shard = i;
        errand_start(&shards[i], &execution->validation->validator->crew, ROLE_CPU, 0,
                     trial_to_message(&trial));
    }
    bool is_done = true;
    for (size_t i = 0; i < VALUE_SHARDS; i++) {
        Findings found = {0};
        if (is_done && !findings_first_error(execution->findings))
            is_done =
                finish_cpu(&shards[i], execution->validation, &execution->trials.valued[i], &found, error);
        errand_cancel(&shards[i]);
        trials_adopt(&execution->trials, execution->findings, &found, true);
    }
    return is_done;
}

static bool run_whole_program(Execution *execution, Error *error) {
    SCOPED_ERRAND(errand);
    start_cpu(&errand, execution, 0, WHOLE_PROGRAM_STEPS);
    return finish_checks(&errand, execution, false, error);
}

bool validation_execute(Validation *validation, const BuildOrder *order, Build *build, Findings *findings,
                        Error *error) {
    if (!build_finish_for_card(&validation->validator->crew, validation->arena, order, build, error))
        return false;
    Execution execution = {
        .validation = validation, .build = build, .findings = findings, .trials = trials_none()};
    bool executed = validation->task ? run_task(&execution, error) : run_whole_program(&execution, error);
    if (executed && validation->task && trials_need_values(&execution.trials, findings))
        executed = check_large_values(&execution, error);
    const Finding *gap = findings_first_error(findings) ? NULL : findings_first_gap(findings);
    if (executed && gap && gap->gap == GAP_PYTORCH && validation->task && validation->validator->python) {
        *findings = (Findings){.arena = findings->arena, .stage = findings->stage};
        executed = validation_run_program(validation, build, findings, error);
    } else if (executed)
        validation_conclude(validation, &execution.trials, findings);
    build_release(&execution.reference);
    return executed;
}
