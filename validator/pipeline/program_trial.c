/* One trial of a program: a judge, the two Python workers whose sockets it is handed, and its asks. */
#include "validator/pipeline/program.h"

#include "base/clock.h"
#include "base/json.h"
#include "sandbox/descriptor.h"

enum {
    LONGEST_TRIAL_MS = 900 * 1000 /* The judge has shorter limits for each order. */
};

typedef struct {
    ProgramRun *run;
    Errand *judge;
    int card; /* -1 for the CPU. */
    bool is_spent;
} Conversation;

static bool serve_ask(void *context, const Message *ask, Error *error) {
    Conversation *conversation = context;
    Message reply = {0};
    bool is_served = program_serve_module(conversation->run, ask, conversation->card >= 0, &reply, error);
    errand_send(conversation->judge, reply);
    return is_served;
}

/* A worker stays hollow, and keeps the precision that it was given. */
static Sha256 key_of_problem(const Validation *validation, const Trial *trial) {
    const Posing *posing = trial->posing;
    return validation_key(
        validation, "problem",
        json_pack("[s, s?, b]", sha256_of(text_of(posing->source)).hex, posing->precision, trial->is_hollow));
}

static bool hand_over(const Errand *judge, const Errand *worker, Error *error) {
    return judge->status != MESSAGE_OK || descriptor_send(judge->worker.socket, worker->worker.socket, error);
}

static bool converse(Conversation *conversation, const Trial *trial, Evidence *evidence, Findings *found,
                     Error *error) {
    Validation *validation = conversation->run->validation;
    Pool *pool = python_pool(validation->validator->python, conversation->card);
    Sha256 key = trial->posing ? key_of_problem(validation, trial) : (Sha256){0};
    SCOPED_ERRAND(reference);
    SCOPED_ERRAND(program);
    pool_fill(pool, WORKERS_OF_TRIAL);
    if (!pool_take_fresh(pool, "be_program", &program, NULL, error) ||
        (trial->posing && !pool_take_reference(pool, &key, &reference, error)))
        return false;
    pool_fill(pool, conversation->card < 0 ? SIZE_MAX
                                           : WORKERS_OF_TRIAL + cards_waiting(validation->validator->cards));

    Errand *judge = conversation->judge;
    errand_send(judge, trial_to_message(trial));
    judge->deadline_ms = clock_ms() + LONGEST_TRIAL_MS;
    Message answer;
    if (!hand_over(judge, &program, error) || (trial->posing && !hand_over(judge, &reference, error)) ||
        !validation_await_judge(validation, judge, &(AskServer){serve_ask, conversation}, &answer, found,
                                error))
        return false;
    conversation->is_spent = json_get_bool(answer.body, "is_spent", true);
    if (trial->posing && !findings_first_gap(found))
        pool_keep_reference(pool, &key, &reference);
    return evidence_from_answer(validation->arena, &answer, evidence, error);
}

static bool converse_on_cpu(ProgramRun *run, const Trial *trial, Evidence *evidence, Findings *found,
                            Error *error) {
    SCOPED_ERRAND(judge);
    errand_start(&judge, &run->validation->validator->crew, ROLE_CPU, 0, (Message){0});
    return converse(&(Conversation){run, &judge, .card = -1}, trial, evidence, found, error);
}

static bool converse_on_card(ProgramRun *run, const Trial *trial, Evidence *evidence, Findings *found,
                             Error *error) {
    Validator *validator = run->validation->validator;
    Loan loan;
    if (!cards_borrow(validator->cards, run->validation->urgent, &loan, error))
        return false;
    Conversation conversation = {run, loan.worker, (int)loan.index, .is_spent = true};
    bool is_done = converse(&conversation, trial, evidence, found, error);
    cards_hand_back(validator->cards, &loan, conversation.is_spent);
    return is_done;
}

/* A process that ends once may have been killed by the machine. */
bool program_trial(ProgramRun *run, Trial trial, bool on_gpu, Evidence *evidence, Findings *found,
                   Error *error) {
    trial.program = &run->source;
    if (run->launcher)
        trial.candidate = build_program(run->launcher, trial.candidate.target, on_gpu);
    if (trial.task && (trial.parts & (JUDGE_SMALL | JUDGE_VALUES)))
        trial.reference = build_program(&run->reference, trial.candidate.target, on_gpu);
    for (bool has_ended_before = false;;) {
        *found = (Findings){.arena = run->validation->arena, .stage = STAGE_COMPILE_EXECUTE};
        run->number_count = 0;
        run->numbers = NULL;
        if (!(on_gpu ? converse_on_card : converse_on_cpu)(run, &trial, evidence, found, error))
            return false;
        if (evidence->has_ended && !has_ended_before)
            has_ended_before = true;
        else if (!program_note_unserved(run, evidence, found))
            return true;
    }
}
