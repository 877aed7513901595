/* Deciding which candidates a dataset holds. A roster has a few numbers for each candidate in a scratch
 * database on disk (sql/roster.sql), so it sorts millions of them in constant memory, and without holding a
 * transaction on the store. Its steps drop entries, each for a reason. As with any Connection, the first
 * failure sticks, and roster_check reports it. */
#pragma once

#include <jansson.h>

#include "server/datasets/progress.h"
#include "server/store/query.h"

typedef struct {
    Connection scratch;
} Roster;

typedef struct {
    bool needs_sources;         /* Their hashes, for which each verdict must be parsed. */
    bool needs_relatives;       /* Also what the filter leaves out, as entries that are dropped already. */
    bool needs_whole_responses; /* Drops those that were judged with a record's `defines`, as in a sweep. */
} RosterNeeds;

/* The caller closes the roster, even on failure. A zeroed one may be closed too. */
bool roster_open(Roster *roster, Store *store, const Filter *filter, RosterNeeds needs, Progress progress,
                 Error *error);
void roster_close(Roster *roster);
bool roster_check(const Roster *roster, Error *error);

/* The text of server/datasets/sql/NAME. It lasts as long as the process, so sql_rows_with may take it. */
const char *dataset_sql(const char *name);

/* Fills the table `places`: see sql/rank_duplicates.sql. */
void roster_rank_duplicates(Roster *roster, bool is_normalised, bool with_parents);

/* How many of the filter's matches were dropped, by reason. */
json_t *roster_dropped(Roster *roster);

/* The object of sql/facts.sql. */
json_t *candidate_facts(Store *store, int64_t number, Error *error);
