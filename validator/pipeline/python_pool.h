/* Python workers that wait for work, on the CPU or on one card. Any thread may use a pool.
 *
 * A fresh worker has run nothing. One that ran a response is never used again. One that ran a problem is kept
 * for that same problem, so that a group of answers pays for one process and one context. */
#pragma once

#include "base/hash.h"
#include "validator/pipeline/crew.h"
#include "validator/pytorch/interpreter.h"

typedef struct Pool Pool;

Pool *pool_new(const Crew *crew, PythonPlace place, size_t most_fresh, size_t most_kept);
void pool_free(Pool *pool);

/* Starts fresh workers until there are `count`, or as many as the pool holds. They get ready side by side.
 * Those that have time also load what only some trials need. */
void pool_fill(Pool *pool, size_t count, bool has_time);

/* Ends the oldest workers, until at most `count` fresh ones are left, and as many that are kept. */
void pool_trim(Pool *pool, size_t count);

/* Each gives a worker that is ready for a judge. `facts`, which may be NULL, is given what it says of its
 * PyTorch. */
bool pool_take_fresh(Pool *pool, const char *role, Errand *worker, json_t **facts, Error *error);
bool pool_take_reference(Pool *pool, const Sha256 *problem, Errand *worker, Error *error);

/* Takes over a worker whose judge has ended in good order. */
void pool_keep_reference(Pool *pool, const Sha256 *problem, Errand *worker);
