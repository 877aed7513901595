/* The server's side of a fleet: the queue's consumer that has workers on other machines do the jobs.
 *
 * The store stays the only record of what is left to do. The broker gets a few more jobs of each target than
 * its workers can run, so cancelling is quick, and a target without workers holds up no other. */
#pragma once

#include "server/fleet/broker.h"
#include "server/queue/queue.h"

typedef struct Fleet Fleet;

typedef struct {
    BrokerOptions broker;
    int deadline_seconds; /* The silence after which a worker's records go to others. */
} FleetOptions;

/* From now on validator_run goes through the fleet too. */
Fleet *fleet_start(const FleetOptions *options, Queue *queue, Validator *validator, Error *error);

/* Ends the validator_run calls that wait for workers. The queue must have been drained. */
void fleet_stop(Fleet *fleet);
void fleet_free(Fleet *fleet);

/* Why work waits, as the `status` of GET /healthz; or NULL. */
const char *fleet_trouble(Fleet *fleet);

/* Sets `workers`, `devices`, `engine`, `worker_restarts` and `unserved_targets` of GET /healthz. */
void fleet_describe(Fleet *fleet, json_t *health);
