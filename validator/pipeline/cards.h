/* The machine's GPUs. Each has one worker, which takes one candidate at a time, and a spare whose context is
 * ready for when a fault ends the first. Any thread may use them. */
#pragma once

#include "validator/pipeline/crew.h"

typedef struct Cards Cards;

/* `machine` is a probe's answer. Takes the first card and all of its model, so that times can be compared. */
Cards *cards_new(const Crew *crew, const json_t *machine, Error *error);
void cards_free(Cards *cards);

/* Builds the harness and starts a worker on each card. The crew must have its compilers by now. */
bool cards_start(Cards *cards, const Target *usual_target, Error *error);

const Target *cards_kind(const Cards *cards);

/* Sets an examination's `engine` and `ran_on`. Without `cards`, it was the CPU engine, acting as `target`. */
void cards_write_engine(const Cards *cards, const Target *target, json_t *examination);

/* Waits for a free card, runs the trial on it, and gives the worker's answer as errand_finish does. */
bool cards_run(Cards *cards, const Trial *trial, bool urgent, Arena *arena, Message *answer,
               Findings *findings, Error *error);

/* Waits for a free card, and keeps it from everyone else until it is handed back. `index` is the driver's. */
bool cards_borrow(Cards *cards, bool urgent, unsigned *index, Error *error);
void cards_hand_back(Cards *cards, unsigned index, double busy_ms);

/* Whether any card works. Lost ones are tried again here, now and then. */
bool cards_ready(Cards *cards);

/* Sets `ready`, `devices` and `worker_restarts`. */
void cards_describe(Cards *cards, json_t *health);
