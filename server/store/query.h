/* Reading candidates back. A filter selects their numbers, and a number gives the result or any other part.
 * No call holds a transaction open, so a stream of any length costs constant memory and never blocks a
 * writer. */
#pragma once

#include <jansson.h>

#include "server/store/filter.h"
#include "server/store/store.h"

enum {
    SELECTION_PAGE = 2048
};

/* Set `store` and `filter`, and it is ready. */
typedef struct {
    Store *store;
    const Filter *filter;
    bool is_newest_first;
    int64_t after; /* Starts past this number, unless it is 0. */
    size_t wanted; /* How many the caller expects to take, if it knows. */
    bool failed;
    /* The rest is private. */
    int64_t page[SELECTION_PAGE];
    size_t count, taken;
    bool ended;
} Selection;

/* False after the last match, and on failure, which sets `failed`. */
bool selection_next(Selection *selection, int64_t *number, Error *error);

bool store_count(Store *store, const Filter *filter, int64_t *count, Error *error);

/* The number is 0 for an unknown id. */
bool store_find(Store *store, const char *id, int64_t *number, Error *error);

typedef enum {
    PART_RESULT,   /* JSON on one line, as docs/results.md describes it. */
    PART_HISTORY,  /* Each result that it has had, oldest first, with commas between. */
    PART_RECORD,   /* JSON, with the fields under their usual names. */
    PART_RECEIVED, /* The line, row or file that the record was read from. */
    PART_SOURCE,   /* This and the next may be empty. */
    PART_PTX,
} CandidatePart;

bool store_append_part(Store *store, int64_t number, CandidatePart part, Buffer *out, Error *error);

/* PART_RESULT or PART_RECORD, parsed. */
json_t *store_part_json(Store *store, int64_t number, CandidatePart part, Error *error);
