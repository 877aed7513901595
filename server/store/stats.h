/* Pass rates and counts over the candidates that a filter selects, overall and by one or two keys (keys.h).
 *
 * One scan counts each candidate into the Tally of its group. A group becomes JSON only while it is written,
 * since that takes twenty times the memory. Every candidate counts in `overall`, even where a limit hides its
 * group. */
#pragma once

#include "server/store/filter.h"
#include "server/store/keys.h"
#include "server/store/store.h"
#include "server/store/tally.h"

enum {
    STATS_MOST_KEYS = 2,
    STATS_MOST_GROUPS = 250000
};

/* A zeroed request asks for the overall counts only. */
typedef struct {
    Key keys[STATS_MOST_KEYS];
    size_t key_count;
    Thresholds thresholds;
} StatsRequest;

/* Each is a list with commas, or NULL for the default of GET /v1/stats. */
typedef struct {
    const char *by, *k, *p, *limit;
} StatsWords;

bool stats_read_request(StatsRequest *request, StatsWords words, Error *error);

typedef struct Stats Stats;

Stats *stats_new(Store *store, const Filter *filter, const StatsRequest *request, Error *error);
void stats_free(Stats *stats);

/* Fails when there were more than STATS_MOST_GROUPS. Nothing else may then be asked. */
bool stats_check_size(const Stats *stats, Error *error);

/* The groups are in order of key. */
size_t stats_group_count(const Stats *stats);
json_t *stats_group_key(const Stats *stats, size_t group, size_t key);
const Tally *stats_group_tally(const Stats *stats, size_t group);

/* Each is a Tally of schema/openapi.json, which the caller owns. */
json_t *stats_group_json(const Stats *stats, size_t group);
json_t *stats_overall_json(const Stats *stats);

/* Appends the next part of the Stats of schema/openapi.json, or nothing at its end. */
void stats_read(Stats *stats, Buffer *out);

/* The overall counts alone. */
json_t *store_tally(Store *store, const Filter *filter, Error *error);
