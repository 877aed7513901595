/* What tasks share, from kernels/families: default members of task.json, and CUDA headers. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"

/* The contents of kernels/families/NAME.json, which last as long as the process; NULL when there is none. */
const json_t *family_defaults(const char *name);

/* The source with each family header in place of its first `#include "families/NAME.cuh"`. So the compiler
 * never needs these headers, and a candidate cannot include a baseline as its answer. */
bool family_expand(Arena *arena, Text source, Text *expanded, Error *error);
