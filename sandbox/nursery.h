/* Workers, as the server sees them.
 *
 * A nursery is this program started afresh, with none of the server's memory, descriptors or environment. It
 * sets itself up once and forks a worker for each order, so a worker starts warm. It never sees a candidate.
 * Workers end with their nursery, and a nursery with the server; one that has died is started again. Any
 * thread may use a nursery, and one thread at a time a worker. */
#pragma once

#include <stdint.h>

#include "sandbox/message.h"

typedef struct Nursery Nursery;

typedef struct {
    Nursery *nursery; /* NULL when there is no worker. */
    uint64_t number;
    int socket;
} Worker;

/* `arguments` ends with NULL, follows the program's name, and is copied. */
Nursery *nursery_new(const char *const *arguments, Error *error);
void nursery_free(Nursery *nursery);

bool worker_start(Nursery *nursery, int role, Worker *worker, Error *error);

/* The same, for roles that are cheap to keep waiting. It gives a worker that was forked and confined ahead of
 * need, and orders the next. */
bool worker_take_spare(Nursery *nursery, int role, Worker *worker, Error *error);

/* Whether a worker that should be waiting in silence has gone, or has spoken. */
bool worker_has_ended(const Worker *worker);

/* Kills the worker and whatever it started. Does nothing when there is no worker. */
void worker_end(Worker *worker);

/* The nursery's own side. `prepare` runs in the nursery before each fork. `work` runs in the worker, with its
 * socket, and must confine it. `clear_up` runs in the nursery when a worker's process has gone. The first and
 * the last may be NULL. */
typedef struct {
    void (*prepare)(void *context, int role);
    void (*work)(void *context, int role, int socket);
    void (*clear_up)(void *context, int process);
    void *context;
} NurseryRoles;

/* Names an empty folder of the nursery's own. The server removes it, even if the nursery was killed. */
#define SCRATCH_VARIABLE "KASSAY_SCRATCH"

/* Returns when the server has gone. */
void nursery_serve(const NurseryRoles *roles);
