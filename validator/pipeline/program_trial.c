/* One trial of a program: a judge, the two Python workers whose sockets it is handed, and its asks. */
#include "validator/pipeline/program.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "sandbox/descriptor.h"

enum {
    LONGEST_TRIAL_MS = 900 * 1000 /* The judge has shorter limits for each order. */
};

typedef struct {
    ProgramRun *run;
    Errand *judge;
    Loan *loan; /* NULL on the CPU. */
    PythonPlace place;
    bool is_spent;
} Conversation;

static bool serve_ask(void *context, const Message *ask, Error *error) {
    Conversation *conversation = context;
    if (conversation->loan && text_is(json_get_text(ask->body, "ask"), "card")) {
        cards_await_alone(conversation->run->validation->validator->cards, conversation->loan);
        errand_send(conversation->judge, (Message){.body = json_object()});
        return true;
    }
    Message reply = {0};
    bool is_served = program_serve_module(conversation->run, ask, conversation->loan != NULL, &reply, error);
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
    Pool *pool = python_pool(validation->validator->python, conversation->place);
    Sha256 key = trial->posing ? key_of_problem(validation, trial) : (Sha256){0};
    SCOPED_ERRAND(reference);
    SCOPED_ERRAND(program);
    pool_fill(pool, WORKERS_OF_TRIAL, false);
    if (!pool_take_fresh(pool, "be_program", &program, NULL, error) ||
        (trial->posing && !pool_take_reference(pool, &key, &reference, error)))
        return false;
    python_restock(validation->validator->python, conversation->place.card, conversation->run->card_memory);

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
    Conversation conversation = {run, &judge, .place.card = -1};
    return converse(&conversation, trial, evidence, found, error);
}

static bool has_real_build(const ProgramRun *run) {
    for (size_t i = 0; i < run->asked_count; i++)
        if (run->asked[i].library.size > 0)
            return true;
    return false;
}

/* kassay puts a program's own work on one stream, but cuDNN and cuSOLVER have others for these. */
static bool may_use_many_streams(const ProgramRun *run) {
    static const char *const words[] = {"lstm", "gru", "rnn", "linalg"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(run->source.source, words[i]) ||
            strcasestr(text_of(run->posing.source).data, words[i]))
            return true;
    return has_real_build(run);
}

static bool converse_on_card(ProgramRun *run, const Trial *trial, bool *had_company, Evidence *evidence,
                             Findings *found, Error *error) {
    Validator *validator = run->validation->validator;
    Loan loan = {
        .turn = {trial->shares_card ? run->card_memory : 0, run->posing.number, run->validation->urgent}};
    bool is_done = cards_borrow(validator->cards, &loan, error);
    if (is_done) {
        PythonPlace place = {(int)loan.index, may_use_many_streams(run)};
        Conversation conversation = {run, loan.worker, &loan, place, .is_spent = true};
        is_done = converse(&conversation, trial, evidence, found, error);
        cards_hand_back(validator->cards, &loan, conversation.is_spent);
        python_top_up(validator->python, place.card);
    }
    *had_company = loan.turn.had_company;
    return is_done;
}

/* Others on the card take time and memory. The lack of memory has many guises in PyTorch's libraries. */
static bool may_be_due_to_company(const Evidence *evidence, const Findings *found) {
    const Finding *error = findings_first_error(found), *gap = findings_first_gap(found);
    if (evidence->was_crowded)
        return true;
    if (error)
        return strcmp(error->code, "timeout") == 0 || strcmp(error->code, "python_error") == 0;
    return gap && gap->gap != GAP_FEATURE && gap->gap != GAP_LIBRARY && gap->gap != GAP_RANDOM;
}

/* A process that ends once may have been killed by the machine. */
bool program_trial(ProgramRun *run, Trial trial, bool on_gpu, Evidence *evidence, Findings *found,
                   Error *error) {
    trial.program = &run->source;
    /* A real build's native code could keep the card at work while its trial has paused. */
    trial.shares_card = on_gpu && run->card_memory > 0 && !has_real_build(run);
    if (run->launcher)
        trial.candidate = build_program(run->launcher, trial.candidate.target, on_gpu);
    if (trial.task && (trial.parts & (JUDGE_SMALL | JUDGE_VALUES)))
        trial.reference = build_program(&run->reference, trial.candidate.target, on_gpu);
    for (bool has_ended_before = false, had_company = false;;) {
        *found = (Findings){.arena = run->validation->arena, .stage = STAGE_COMPILE_EXECUTE};
        run->number_count = 0;
        run->numbers = NULL;
        bool is_done = on_gpu ? converse_on_card(run, &trial, &had_company, evidence, found, error)
                              : converse_on_cpu(run, &trial, evidence, found, error);
        if (had_company && (!is_done || may_be_due_to_company(evidence, found)))
            trial.shares_card = false;
        else if (!is_done)
            return false;
        else if (evidence->has_ended && !has_ended_before)
            has_ended_before = true;
        else if (!program_note_unserved(run, evidence, found))
            return true;
    }
}
