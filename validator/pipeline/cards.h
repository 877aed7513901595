/* The machine's GPUs. Each has one worker, which takes one candidate at a time, and spares whose contexts are
 * ready for when a fault ends the first. Any thread may use them. */
#pragma once

#include "validator/pipeline/crew.h"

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
    Errand *worker;
    unsigned index; /* The driver's. */
    double start_ms;
} Loan;

/* Waits for a free card, and keeps it from everyone else until it is handed back. A worker that is spent, or
 * was left in the middle of a trial, is then replaced. */
bool cards_borrow(Cards *cards, bool urgent, Loan *loan, Error *error);
void cards_hand_back(Cards *cards, const Loan *loan, bool is_spent);

/* How many threads wait for a card. */
size_t cards_waiting(Cards *cards);

/* Whether any card works. Lost ones are tried again here, now and then. */
bool cards_ready(Cards *cards);

/* Sets `ready`, `devices` and `worker_restarts`. */
void cards_describe(Cards *cards, json_t *health);
