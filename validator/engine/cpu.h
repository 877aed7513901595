/* The CPU engine: kernels in the interpreter, with every access watched. Its budgets count steps and not
 * time, so its verdicts do not depend on the machine's load. */
#pragma once

#include "validator/engine/testbed.h"

/* Once the candidate's checked calls have taken `steps` warp instructions in all, further ones are uncovered.
 * With `decides`, no GPU comes after this engine: a small call then runs to its own far larger limit, and
 * past that is a `timeout`. */
Testbed *cpu_testbed_new(int sm_count, uint64_t steps, uint64_t memory_bytes, bool decides);
void cpu_testbed_free(Testbed *testbed);

/* A buffer whose pages are filled from the recipe as they are touched, or 0 when there is no room. */
uint64_t cpu_testbed_fill(Testbed *testbed, const char *name, const InputRecipe *recipe, bool read_only);
