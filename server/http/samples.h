/* The body of POST /v1/reward, in the shapes that OpenRLHF and slime send. Each sample becomes a record like
 * any other. */
#pragma once

#include "server/http/request.h"

typedef struct {
    Entry *entries; /* In the request's arena. */
    size_t count;
    size_t weight; /* Of their records, whose labels may hold JSON as text. */
    bool is_list;  /* OpenRLHF's shape, which is answered with lists. */
} Samples;

/* The caller frees the samples either way. */
bool samples_read(Request *request, const Shaping *shaping, json_t *body, Samples *samples, Error *error);
void samples_free(Samples *samples);

/* The record that is rewarded: of a chat, the last. */
const Record *samples_record(const Samples *samples, size_t index);

/* Gives the records the numbers that they got when they were stored together, the last as `last_number`. */
void samples_renumber(Samples *samples, int64_t last_number);
