/* A task from nothing but a kernel's PTX: write CUDA that does the same. Its arguments come from how the
 * kernel uses its parameters, and its sizes and launch are guesses. docs/datasets.md has the rules. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

/* Gives a definition that task_parse takes. `launch` may be NULL. */
json_t *decompilation_task(Text ptx, const json_t *launch, Error *error);
