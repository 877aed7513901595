/* A reference that is one PTX kernel. It becomes the inline assembly of a CUDA kernel, and from there on is a
 * plain reference like any other. That takes a parser, so it happens in a worker: until then, the task's
 * sources start with PTX_REFERENCE_INCLUDE in its place. */
#pragma once

#include "validator/task/task.h"

#define PTX_REFERENCE_INCLUDE "#include \"reference.ptx\""

/* Puts the kernel and its launcher in place of that line, if the task has PTX. The kernel takes the task's
 * arguments in their order. Fails for PTX that has other functions, since inline assembly cannot define any.
 */
bool ptx_reference_expand(Arena *arena, const Task *task, Text source, Text *expanded, Error *error);
