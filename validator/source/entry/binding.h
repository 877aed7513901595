/* Decides which of a task's arguments each parameter of a function takes. */
#pragma once

#include "validator/source/entry/parameters.h"

typedef enum {
    TAKES_DEFAULT,
    TAKES_ARGUMENT,
    TAKES_ELEMENT_COUNT, /* Of the argument. */
    TAKES_LAST_AXIS,     /* PyTorch's `dim`. */
    TAKES_CONSTANT,
    TAKES_NOTHING, /* The default stream, or an empty optional. */
} Taking;

typedef struct {
    Taking takes;
    size_t argument;
    double constant;
} Link;

typedef struct {
    const Item *function;
    Parameters parameters;
    Link links[MOST_PARAMETERS];
    bool takes_buffers; /* True also where only its numbers keep it from fitting. */
    bool is_guess;      /* Neither names, types nor the contract's order settle it. */
    bool is_reordered;  /* Names contradict the order of parameters that are alike. */
} Fit;

/* False when the function cannot take the task's arguments. `solve` must keep the task's order, and
 * `solution` is trusted to where its names do not plainly say otherwise. */
bool fit_function(Arena *arena, const Code *code, const Item *function, const Task *task, const Sizes *pinned,
                  Fit *fit);

/* Whether all of the task's arrays have one shape. */
bool buffers_are_alike(const Task *task);
