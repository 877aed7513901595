/* Writes the code that calls a candidate, in the terms of kernels/entries/entry.cuh. */
#pragma once

#include "base/buffer.h"
#include "validator/source/entry/binding.h"

/* The whole text that follows the source, around these statements. */
Text write_entry(Arena *arena, const Code *code, Text statements);

/* The same for an extension that running Python calls, from kernels/entries/python.cuh. */
Text write_entry_for_python(Arena *arena, const Code *code);

/* One of the task's arguments, with the task's own type for it. */
const char *spell_task_argument(Arena *arena, const Task *task, size_t argument);

/* A call of `name`, which is "solve" or "reference", with the task's arguments in their order. */
const char *spell_task_call(Arena *arena, const Task *task, const char *name);

/* One of the task's sizes by name; NULL when no argument shows it. */
const char *spell_task_size(Arena *arena, const Task *task, Text name);

/* What a parameter takes, and the same for all of them, between commas. */
const char *spell_link(Arena *arena, const Task *task, const Fit *fit, size_t parameter);
const char *spell_arguments(Arena *arena, const Task *task, const Fit *fit);

/* Statements that zero the outputs which a kernel adds into with atomics: only its caller can do that. */
const char *spell_clearing(Arena *arena, const Code *code, const Task *task, const Fit *kernel);

/* "::scope::name" */
const char *spell_function(Arena *arena, const Item *function);

/* The statement that names an input or output tensor for spell_link. */
void write_tensors(Buffer *statements, const Task *task, ArgumentRole role);
const char *spell_tensor(Arena *arena, size_t argument);
