/* A launcher around another, which hands it each buffer through an object. Those objects can swap a buffer
 * for a copy before the call, and change an output after it: validator/data/tasks/wrapper.cuh.in has the
 * details. */
#pragma once

#include "validator/task/task.h"

typedef struct {
    Text source;
    const char *callee; /* The source's launcher. */
    const char *entry;  /* The new one: "solve", or "reference", whose outputs are Expected. */
    Text buffers;       /* CUDA that defines the templates Input and Output. */
} Wrapping;

/* Fails when a buffer's length does not follow from the arguments. */
bool task_wrap(Arena *arena, const Task *task, const Wrapping *wrapping, Text *wrapped, Error *error);
