/* The fastest correct kernels. There is a board for each problem, device and set of timed sizes, since no
 * other times compare. A time that is not `rankable` is on no board. */
#pragma once

#include <jansson.h>

#include "server/store/filter.h"
#include "server/store/store.h"

#define LEADERBOARD_ENTRANTS "submission|author|model"

typedef enum {
    ENTRANT_SUBMISSION,
    ENTRANT_AUTHOR, /* Each with only their fastest. */
    ENTRANT_MODEL,
} Entrant;

typedef struct {
    Entrant entrant;
    int64_t limit; /* Of entries on each board. */
} LeaderboardRequest;

/* Either word may be NULL. */
bool leaderboard_read_request(const char *by, const char *limit, LeaderboardRequest *request, Error *error);

/* The Leaderboards of schema/openapi.json. */
json_t *leaderboards(Store *store, const Filter *filter, const LeaderboardRequest *request, Error *error);
