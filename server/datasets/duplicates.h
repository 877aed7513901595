/* Groups of responses to one task whose sources are equal: byte for byte, or once comments, spacing and the
 * source's own names are normalised. */
#pragma once

#include "server/datasets/roster.h"

typedef struct Duplicates Duplicates;

Duplicates *duplicates_find(Store *store, const Filter *filter, bool is_normalised, Progress progress,
                            Error *error);
void duplicates_free(Duplicates *duplicates);

/* The next DuplicateGroup of schema/openapi.json, largest first, or JSON's null after the last. */
json_t *duplicates_next(Duplicates *duplicates, Error *error);
