/* From the kernels' PTX to machine code, through the ptxas program. Only workers call this. It passes its
 * files in memory, so it needs no writable folder. */
#pragma once

#include <jansson.h>

#include "validator/compile/toolkit.h"
#include "validator/task/target.h"
#include "validator/verdict/findings.h"

typedef struct {
    Text cubin; /* Empty when a finding says why. */
    /* Owned by the caller. For each kernel: `symbol`, `name` (as in the source), `registers`, `shared_bytes`,
     * `stack_bytes`, `spill_store_bytes` and `spill_load_bytes`. NULL after an Error. */
    json_t *kernels;
} Assembly;

/* The PTX may have been made for another target. What this one lacks is an `arch_unsupported`. */
bool assemble(Arena *arena, const Toolkit *toolkit, Text device_ptx, const Target *target, Assembly *assembly,
              Findings *findings, Error *error);
