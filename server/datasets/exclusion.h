/* Keeping an evaluation set out of a dataset. */
#pragma once

#include "server/datasets/roster.h"
#include "server/records/reader.h"
#include "validator/task/catalogue.h"

typedef struct {
    bool by_problem; /* The set's tasks and prompts. */
    bool by_code;    /* Its responses and their sources. */
    Arena *arena;
    SqlValue *values; /* The names of tasks, and hashes. There are none without a set. */
    size_t count;
} Exclusion;

/* Set `arena` first. The reader's shaping should make the response optional. A line that cannot be read, or
 * that has nothing to match, fails the whole set, since that line's matches would stay in. */
bool exclusion_read(Exclusion *exclusion, RecordReader *reader, Catalogue *catalogue, Error *error);

/* Drops the matches from a roster that has its sources and relatives. */
void exclusion_apply(const Exclusion *exclusion, Roster *roster);
