/* Keeping an evaluation set out of a dataset. */
#pragma once

#include "base/table.h"
#include "server/datasets/roster.h"
#include "server/records/reader.h"
#include "validator/task/catalogue.h"

typedef struct {
    bool by_problem; /* The set's tasks, PyTorch problems and prompts. */
    bool by_code;    /* Its responses and their sources. */
    Arena *arena;
    SqlValue *values; /* Names and hashes. There are none without a set. */
    size_t count;
    Table names; /* As the set spells them, which a record may do in its `problem_name` or `name`. */
    const char **references; /* The Python of PyTorch problems. */
    size_t reference_count;
} Exclusion;

/* Set `arena` first. The reader's shaping should make the response optional. A line that cannot be read, that
 * has nothing to match, or whose name means nothing here, fails the whole set, since its matches would stay
 * in. */
bool exclusion_read(Exclusion *exclusion, RecordReader *reader, Store *store, Catalogue *catalogue,
                    Error *error);

/* Drops the matches from a roster that has its sources and relatives. */
bool exclusion_apply(const Exclusion *exclusion, Store *store, Roster *roster, Error *error);
