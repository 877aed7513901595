/* The threads that take the queue's jobs and validate them in this process. */
#pragma once

#include "server/queue/queue.h"

typedef struct Runners Runners;

Runners *runners_start(Queue *queue, Validator *validator, int count);

/* Waits for the threads, so the queue must have been drained. */
void runners_free(Runners *runners);

/* The `workers` of GET /healthz. */
json_t *runners_describe(Runners *runners);
