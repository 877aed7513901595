/* Putting things into the store: records with their jobs, batches, idempotency keys and users' tasks. */
#pragma once

#include "server/records/record.h"
#include "server/store/store.h"

/* The public name of a candidate or a batch. It is empty for none. */
typedef struct {
    char text[32];
} Id;

/* A request's Idempotency-Key, or NULL, and a hash of what the request asks. */
typedef struct {
    const char *key;
    Sha256 fingerprint;
} Idempotency;

typedef struct {
    const char *batch;       /* From store_add_batch, or NULL. It also keeps the entries that were refused. */
    bool is_urgent;          /* Goes ahead of the rest. */
    Idempotency idempotency; /* Comes to stand for the last record. */
} Placement;

/* Stores all the entries' records or none, each with a job, and sets their numbers, which are consecutive. */
bool store_add(Store *store, Entry *entries, size_t count, const Placement *placement, int64_t *job_count,
               Error *error);

/* What an earlier request with this key made, and that request's fingerprint. */
bool store_recall(Store *store, const char *key, Id *id, Sha256 *fingerprint, Error *error);

/* A request without a key that got no answer leaves its last candidate for one retry to take, within a day.
 * The id is empty when none is left. */
bool store_leave_unanswered(Store *store, const Sha256 *fingerprint, int64_t number, Error *error);
bool store_take_unanswered(Store *store, const Sha256 *fingerprint, Id *id, Error *error);

bool store_add_batch(Store *store, const Idempotency *idempotency, Id *batch, Error *error);

/* How many entries a batch that was cut short has, or -1 for one that is whole or cancelled. */
bool store_batch_resume_point(Store *store, const char *batch, int64_t *entry_count, Error *error);
bool store_close_batch(Store *store, const char *batch, Error *error);

/* The Batch of schema/openapi.json, or JSON's null for an unknown id. */
json_t *store_batch(Store *store, const char *batch, Error *error);

bool store_add_task(Store *store, const char *name, const json_t *definition, Error *error);

/* An array of their definitions. */
json_t *store_tasks(Store *store, Error *error);
