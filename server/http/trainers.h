/* What the routes for RL trainers share. A trainer takes a refusal badly and a wrong number in silence, so:
 *
 * - it waits for room in the queue, where another client would be told to come back;
 * - a fault of the service is tried again after a pause, in case it passes;
 * - a set-up under which no response could earn anything is named at the first sample, whatever that holds.
 */
#pragma once

#include "server/http/request.h"

/* Gives a refusal, or no reply once there is room. Batches take no room from a trainer, which goes first. */
Reply trainer_await_room(const Request *request, double deadline_ms);

/* False when the deadline passes, the client hangs up or the server stops before every candidate is done. */
bool trainer_await_results(const Request *request, const int64_t *numbers, size_t count, double deadline_ms);

/* What is wrong with the set-up that gave this record this result, or NULL. */
const char *trainer_setup_fault(const Request *request, const json_t *record, const json_t *result);

/* The members `tier`, `correct` and `reward`: the provisional ones, where the sizes had to be reduced. */
const json_t *trainer_verdict(const json_t *result);

/* Why a result has no reward. */
const char *trainer_no_reward_cause(const json_t *result);
