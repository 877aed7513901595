/* Finds the task that a prompt asks for. A prompt that could mean two tasks means none. */
#pragma once

#include "validator/source/python/model.h"
#include "validator/task/catalogue.h"

typedef struct {
    const Task *task;     /* NULL when there is none. */
    const char *found_by; /* "prompt" for one that we serve, "problem_name" or "inferred". */
    Sizes sizes;          /* Those that a KernelBench prompt asks for, if the task allows them; else zeros. */
} TaskGuess;

TaskGuess guess_task(Arena *arena, Catalogue *catalogue, Text prompt);

/* The same, for a caller that has read the prompt's problem already. */
TaskGuess recognise_task(Arena *arena, Catalogue *catalogue, Text prompt, const Problem *problem);

/* The task's sizes at which its inputs are the problem's. Where all its arrays have one shape, the problem's
 * leading axes may be folded into one. The sizes need not be within the task's limits. */
bool sizes_of_problem(const Task *task, const Problem *problem, Sizes *sizes);
