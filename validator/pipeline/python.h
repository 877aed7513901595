/* The Python that has PyTorch, and its workers. Importing PyTorch takes seconds, so it starts when it is
 * first needed. Any thread may use it. */
#pragma once

#include "validator/pipeline/cards.h"

typedef struct Python Python;

/* `cards` may be NULL. */
Python *python_new(Crew *crew, const Toolkit *toolkit, const char *interpreter, Cards *cards);
void python_free(Python *python);

/* Fails when the interpreter lacks PyTorch or cannot be confined. The functions below need it to have
 * succeeded, but for python_describe. */
bool python_start(Python *python, Error *error);

const char *python_version(const Python *python);

/* NULL without a GPU, and when this PyTorch has no CUDA. */
Cards *python_cards(const Python *python);

/* `version` and `engine`, which are null until it has started. */
json_t *python_describe(Python *python);

/* The two workers of one trial, which have run nothing. */
typedef struct {
    Errand problem, program;
    bool is_started, is_ready;
} Pair;

/* `card` is the number of one that the caller has borrowed, or -1 for the CPU. On a card, the next pair then
 * makes its contexts. */
bool python_take_pair(Python *python, int card, Pair *pair, Error *error);

/* Waits for that next pair, which would disturb a timing. */
void python_await_spare(Python *python, int card);

void pair_end(Pair *pair);
