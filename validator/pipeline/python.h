/* The Python that has PyTorch, and its workers. Importing PyTorch takes seconds, so it starts when it is
 * first needed. Any thread may use it. */
#pragma once

#include "validator/pipeline/cards.h"
#include "validator/pipeline/python_pool.h"

enum {
    WORKERS_OF_TRIAL = 2
};

typedef struct Python Python;

/* `cards` may be NULL. */
Python *python_new(Crew *crew, const Toolkit *toolkit, const char *interpreter, Cards *cards, int jobs);
void python_free(Python *python);

/* Fails when the interpreter lacks PyTorch or cannot be confined. The functions below need it to have
 * succeeded, but for python_describe. */
bool python_start(Python *python, Error *error);

const char *python_version(const Python *python);

/* NULL without a GPU, and when this PyTorch has no CUDA. */
Cards *python_cards(const Python *python);

/* `version` and `engine`, which are null until it has started. */
json_t *python_describe(Python *python);

Pool *python_pool(Python *python, PythonPlace place);

/* Both start the workers for trials to come: when one begins that needs this part of the card's memory, and
 * when it has left the card. The first also takes -1 for the CPU. */
void python_restock(Python *python, int card, double memory);
void python_top_up(Python *python, int card);
