/* A reference that is one PTX kernel. It becomes the inline assembly of a CUDA kernel, with a `solve` that
 * launches it, and from there on is a plain reference like any other. */
#pragma once

#include "validator/task/task.h"

/* The kernel takes the task's arguments in their order. `launch` has `grid`, and perhaps `block` and
 * `shared_bytes`. Fails for PTX that has other functions, since inline assembly cannot define any. */
bool ptx_reference_to_cuda(Arena *arena, const Task *task, Text ptx, const json_t *launch, Text *cuda,
                           Error *error);
