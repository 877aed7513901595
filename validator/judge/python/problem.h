/* A PyTorch problem as the judge's problem. A worker of its own runs the reference, and the judge compares.
 * Its candidate is always a program, which makes the same inputs from the same seed. */
#pragma once

#include "validator/judge/call.h"
#include "validator/judge/python/peer.h"

/* There is a problem to free however it ends. */
RunStatus pytorch_problem_new(Arena *arena, Testbed *testbed, const Trial *trial, Problem **problem);

/* comparison.c: holds the program's output of this number against the reference's, a chunk at a time. */
RunStatus pytorch_compare(Call *call, Peer *reference, const Expectation *expectation, size_t number);
