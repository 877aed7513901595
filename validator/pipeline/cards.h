/* The machine's GPUs. Each has a worker in each seat that has been used, and spares whose contexts are ready
 * for when a fault ends one. turns.h says who has a card when. Any thread may use them. */
#pragma once

#include "validator/pipeline/crew.h"
#include "validator/pipeline/turns.h"

typedef struct Cards Cards;

/* `machine` is a probe's answer. Takes the first card and all of its model, so that times can be compared. */
Cards *cards_new(const Crew *crew, const json_t *machine, Error *error);
void cards_free(Cards *cards);

/* Builds the harness and starts a worker on each card. The crew must have its compilers by now. */
bool cards_start(Cards *cards, Error *error);

const Target *cards_kind(const Cards *cards);
const char *cards_name(const Cards *cards);
int64_t cards_memory_bytes(const Cards *cards);

/* Waits for a free card, runs the trial on it, and gives the worker's answer as errand_finish does. */
bool cards_run(Cards *cards, const Trial *trial, bool urgent, Arena *arena, Message *answer,
               Findings *findings, Error *error);

typedef struct {
    Turn turn;
    Errand *worker;
    unsigned index; /* The driver's. */
} Loan;

/* Waits for the turn that the caller has described in the loan, and lends its worker until it is handed back.
 * A worker that is spent, or was left in the middle of a trial, is then replaced. */
bool cards_borrow(Cards *cards, Loan *loan, Error *error);
void cards_hand_back(Cards *cards, Loan *loan, bool is_spent);

/* Waits until nobody else uses the loan's card, and keeps it so. */
void cards_await_alone(Cards *cards, Loan *loan);

/* How many threads have a card or wait for one. */
size_t cards_demand(Cards *cards);

/* Whether any card works. Lost ones are tried again here, now and then. */
bool cards_ready(Cards *cards);

/* Sets `ready`, `devices` and `worker_restarts`. */
void cards_describe(Cards *cards, json_t *health);
