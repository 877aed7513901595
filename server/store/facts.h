/* What the store keeps of a result for filters and statistics. Private to the store. What it keeps of a
 * record, its step and its `meta`, is filled in by the schema's trigger `label_candidate`. */
#pragma once

#include <jansson.h>

#include "server/store/sql.h"

/* Each gives the key of a row of `origins` or `outcomes`, and adds the row if it is new. */
int64_t facts_origin(Connection *connection, const json_t *origin);
int64_t facts_unfinished(Connection *connection, const char *status, const char *task);

/* Makes `verdict`, which is row `result` of `results`, the one that the candidate is found by. */
void facts_set(Connection *connection, int64_t number, int64_t result, const json_t *verdict);

/* Forgets the hashes of a verdict that is about to be replaced. */
void facts_drop_hashes(Connection *connection, int64_t number, const json_t *verdict);

/* The key of a SHA-256 in `hashes`. */
int64_t facts_hash_prefix(const char *hex);
