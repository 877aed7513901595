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
    ProgramRun *run = conversation->run;
    Message reply = {0};
    bool is_served = true;
    if (text_is(json_get_text(ask->body, "ask"), "quiet") && conversation->card >= 0) {
        python_await_spare(run->validation->validator->python, conversation->card);
        reply.body = json_object();
    } else {
        is_served = program_serve_module(run, ask, conversation->card >= 0, &reply, error);
    }
    errand_send(conversation->judge, reply);
    return is_served;
}

static bool converse(Conversation *conversation, const Trial *trial, Evidence *evidence, Findings *found,
                     Error *error) {
    Validation *validation = conversation->run->validation;
    Errand *judge = conversation->judge;
    Pair pair __attribute__((cleanup(pair_end))) = {0};
    if (!python_take_pair(validation->validator->python, conversation->card, &pair, error))
        return false;
    errand_send(judge, trial_to_message(trial));
    if (judge->status == MESSAGE_OK &&
        !(descriptor_send(judge->worker.socket, pair.problem.worker.socket, error) &&
          descriptor_send(judge->worker.socket, pair.program.worker.socket, error)))
        return false;
    Message answer;
    judge->deadline_ms = clock_ms() + LONGEST_TRIAL_MS;
    if (!validation_await_judge(validation, judge, &(AskServer){serve_ask, conversation}, &answer, found,
                                error))
        return false;
    conversation->is_spent = json_get_bool(answer.body, "is_spent", true);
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
    python_await_spare(validator->python, conversation.card);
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
