/* A task from nothing but a kernel's PTX: write CUDA that does the same. Its arguments come from how the
 * kernel uses its parameters, and its sizes and launch are guesses:
 *
 *   buffers    their types, and which are written, from the accesses that follow from each parameter; an
 *              output starts with known values
 *   integers   sizes whose product fits a buffer, and mostly unequal
 *   the block  from .reqntid, .maxntid or the first shared array; else 256, or 16 by 16
 *   the grid   up to 12 blocks, along the axes that the kernel reads */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/text.h"

/* Gives a definition that task_parse takes. `launch` may be NULL. */
json_t *decompilation_task(Text ptx, const json_t *launch, Error *error);
