/* Puts a wrong output into words that a model can act on: which elements, in what pattern, and the likely
 * fix. */
#pragma once

#include "validator/engine/testbed.h"

typedef struct {
    const char *name;
    uint64_t address, expected; /* On the engine. */
    OutputShape shape;
    Bits first; /* The element that is at those addresses. */
} CheckedOutput;

/* The elements that diagnose_output reads. It needs no others to be on the engine. */
void diagnosis_window(const OutputShape *shape, const Comparison *comparison, Bits *first, Bits *count);

/* Adds a `wrong_output` to the engine's findings. */
RunStatus diagnose_output(Engine *engine, const CheckedOutput *output, const Comparison *comparison);
