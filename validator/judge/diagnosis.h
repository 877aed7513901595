/* Puts a wrong output into words that a model can act on: which elements, in what pattern, and the likely
 * fix. */
#pragma once

#include "validator/engine/testbed.h"

typedef struct {
    const char *name;
    uint64_t address, expected; /* On the engine. */
    OutputShape shape;
} CheckedOutput;

/* Adds a `wrong_output` to the engine's findings. */
RunStatus diagnose_output(Engine *engine, const CheckedOutput *output, const Comparison *comparison);
