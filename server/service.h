/* The pipeline that `check`, `rerun` and `serve` share: records go into the store, the queue hands them to
 * the runners, and the validator's results go back into the store. */
#pragma once

#include "server/fleet/fleet.h"
#include "server/queue/runners.h"

typedef struct {
    const char *database; /* NULL for a temporary one. */
    StoreAccess access;
    bool resumes; /* Also does the work that an earlier run left. */
    ValidatorOptions validator;
    FleetOptions fleet; /* With a broker, workers elsewhere take the runners' place. */
} ServiceOptions;

typedef struct {
    Store *store;
    Validator *validator;
    Metrics *metrics;
    Queue *queue;
    Runners *runners; /* One of these two is NULL. */
    Fleet *fleet;
    double started_ms;
} Service;

Service *service_start(const ServiceOptions *options, Error *error);

/* Waits for the jobs that are running. The others stay in the store. */
void service_free(Service *service);

/* Refuses the entry unless each of its records can be given a result. A `problem_name` that the catalogue
 * knows becomes the task of a record without one. */
bool service_admit(Service *service, Entry *entry);

/* Why work waits, as the `status` of GET /healthz; or NULL. */
const char *service_trouble(Service *service);

/* What validator_health gives, and the `workers`. */
json_t *service_health(Service *service);
