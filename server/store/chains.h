/* Repair chains: the links that `repair_of` makes between candidates, in whatever order those arrive. */
#pragma once

#include "base/arena.h"
#include "server/store/store.h"

/* A record that is being stored. Each string may be NULL. */
typedef struct {
    int64_t number;
    int64_t parent; /* When it is known already, as in a chat; else 0. */
    const char *record_id, *repair_of, *run, *batch;
} Link;

/* Links the record to what it mends, and the records that were waiting for it to it. A caller's own id means
 * the latest such record of the run, but one of the same batch wins even if it comes later. A link that would
 * close a circle is not made. */
void chains_link(Connection *connection, const Link *link);

/* The candidate, what it mends and what mends it, by round. */
bool store_chain(Store *store, Arena *arena, int64_t number, int64_t **numbers, size_t *count, Error *error);

/* Whether the candidate's chain starts with a link to a record that has not arrived. */
bool store_chain_is_open(Store *store, int64_t number, bool *is_open, Error *error);
