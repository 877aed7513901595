/* Pass rates and counts over the candidates that a filter selects, overall and by one or two keys. */
#pragma once

#include <jansson.h>

#include "server/store/filter.h"
#include "server/store/store.h"
#include "server/store/tally.h"

enum {
    STATS_MOST_KEYS = 2,
    STATS_MOST_GROUPS = 10000
};

/* A zeroed request asks for the overall counts only. */
typedef struct {
    const struct StatsKey *keys[STATS_MOST_KEYS];
    size_t key_count;
    Thresholds thresholds;
} StatsRequest;

/* Each argument is a list with commas, or NULL for the default of GET /v1/stats. */
bool stats_read_request(StatsRequest *request, const char *by, const char *k, const char *p, Error *error);

/* The Stats of schema/openapi.json. Past STATS_MOST_GROUPS it gives JSON's null. */
json_t *store_stats(Store *store, const Filter *filter, const StatsRequest *request, Error *error);
