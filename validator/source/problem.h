/* Finds a PyTorch problem in a prompt, by its text alone. Only CPython reads the Python. */
#pragma once

#include "base/arena.h"

/* Whether the text shows a PyTorch problem, even one that cannot be run. */
bool poses_pytorch_problem(Text prompt);

/* The Python of the last problem that can be run, since earlier ones are examples: a Model with get_inputs,
 * or KernelBot's ref_kernel with generate_input. Empty when there is none. `is_bare` says that the text has
 * no prose. */
Text pytorch_problem_in(Arena *arena, Text prompt, bool is_bare);

/* "fp32", "fp16" or "bf16" where the prompt has KernelBench's note on precision; otherwise NULL. */
const char *precision_in(Text prompt);
