/* The pipeline that `check`, `rerun` and `serve` share: records go into the store, the queue hands them to
 * the runners, and the validator's results go back into the store. */
#pragma once

#include "server/queue/runners.h"

typedef struct {
    const char *database; /* NULL for a temporary one. */
    StoreAccess access;
    bool resumes; /* Also does the work that an earlier run left. */
    ValidatorOptions validator;
} ServiceOptions;

typedef struct {
    Store *store;
    Validator *validator;
    Metrics *metrics;
    Queue *queue;
    Runners *runners;
    double started_ms;
} Service;

Service *service_start(const ServiceOptions *options, Error *error);

/* Waits for the jobs that are running. The others stay in the store. */
void service_free(Service *service);

/* Refuses the entry unless each of its records can be given a result. A `problem_name` that the catalogue
 * knows becomes the task of a record without one. */
bool service_admit(Service *service, Entry *entry);
