/* Finds the task that a prompt asks for, by its words. A prompt that could mean two tasks means none, and so
 * does one that poses a PyTorch problem: that says what it computes, and its words name only parts of it. */
#pragma once

#include "validator/task/catalogue.h"

typedef struct {
    const Task *task;     /* NULL when there is none. */
    const char *found_by; /* "prompt" for one that we serve, "problem_name" or "inferred". */
} TaskGuess;

TaskGuess guess_task(Arena *arena, Catalogue *catalogue, Text prompt);
