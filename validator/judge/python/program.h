/* A Python program as the judge's candidate.
 *
 * PyTorch's operators run in the program's own worker. Its own kernels never do: each call of an extension
 * and each Triton launch comes here, and runs on the judge's engine, on guarded copies of its tensors. So a
 * program can forge no hazard report, no counter and no time of its kernels. */
#pragma once

#include "validator/judge/call.h"
#include "validator/judge/python/moves.h"

/* Loads it, and builds its model if the trial has a problem. There is a candidate to free however it ends. */
RunStatus program_new(Testbed *testbed, const Trial *trial, Evidence *evidence, Candidate **candidate);

Peer *program_peer(Candidate *candidate);

/* What its last run returned. The worker holds each output in the buffer of its number. */
const Delivery *program_delivery(const Candidate *candidate);

/* How both Python workers are told of a call. */
CaseOrder program_case_order(const Call *call);

/* Sets its time limit from how long the reference took. */
void program_allow(Candidate *candidate, double reference_ms);

/* Reports an input that it changed and the reference did not. */
void program_check_inputs(const Candidate *candidate, Call *call, const CallAccount *reference);

/* Builds its model again, and gives it the reference's weights. */
RunStatus program_adopt_weights(Candidate *candidate);

/* Whether it gives other outputs on the last inputs under another seed. */
RunStatus program_varies(Candidate *candidate, Call *call, bool *varies);

/* The problem's sizes fit the engine, so an allocation that gave address 0 is down to the program. */
RunStatus program_require_room(Engine *engine, RunStatus status, uint64_t address);

/* Whether any kernel that it has built so far has a matrix instruction on TF32. */
bool program_multiplies_tf32(const Candidate *candidate);
