/* From an object as it was saved to records: finds each field under its other names, and unfolds chats and
 * the replies of model APIs. */
#pragma once

#include "server/records/record.h"

/* What the user says about all the records of a file. A zeroed Shaping says nothing. */
typedef struct {
    json_t *map;               /* A field's name to its column, or to a dotted path. */
    json_t *defaults;          /* Fields for the records that lack them. */
    json_t *plan;              /* A prompt's SHA-256 to its `task` and `sizes`. */
    const char *encoding;      /* Of the text, or NULL for UTF-8. */
    bool is_response_optional; /* As in an evaluation set. A missing one is then empty. */
} Shaping;

/* `mapping` is "FIELD=COLUMN". */
bool shaping_add_mapping(Shaping *shaping, const char *mapping, Error *error);

/* Takes the defaults and the encoding from `lookup`, which gives NULL for a name that has none. */
void shaping_add_defaults(Shaping *shaping, const char *(*lookup)(const void *context, const char *name),
                          const void *context);

void shaping_free(Shaping *shaping);

/* Whether a column of this name would give a record its response. */
bool shape_holds_response(const Shaping *shaping, Text column);

/* Adds the object's records to the entry, or refuses it. A table's row has only strings, so there the spaces
 * around a name are dropped, and a `meta` in brackets is parsed. */
bool shape_records(const Shaping *shaping, json_t *object, bool is_table_row, Entry *entry);
