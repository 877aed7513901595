/* What statistics group by. A key reads one integer column of `candidates`, such as `origin`, and turns each
 * distinct integer into a value, such as a model's name, when it first meets it. */
#pragma once

#include <jansson.h>

#include "base/table.h"
#include "server/store/sql.h"

enum {
    KEY_MOST_NAME_BYTES = 256
};

/* As a request names it. */
typedef struct {
    const struct KeyKind *kind;
    char name[KEY_MOST_NAME_BYTES];
    size_t limit; /* On the number of its values, or 0. */
} Key;

bool key_read(Key *key, Text name, Error *error);
const char *key_column(const Key *key);

typedef struct KeyValue {
    json_t *json;
    size_t index;           /* In order of appearance. */
    size_t count;           /* Of candidates, for whoever counts them before key_values_limit. */
    struct KeyValue *shown; /* What its candidates are grouped under: itself, its span of steps, or NULL. */
} KeyValue;

/* The values that one scan has met. They lie in the arena, and key_values_free releases their JSON. */
typedef struct {
    const Key *key;
    Connection *connection;
    KeyValue **items;
    size_t count;
    int64_t span; /* How many steps each shown value stands for, once they were joined; else 0. */
    /* The rest is private. */
    Table by_column, by_json;
    uint32_t *fields; /* For a field of `meta`: each candidate's row of `meta_fields`, by its number. */
    size_t field_count;
} KeyValues;

void key_values_start(KeyValues *values, const Key *key, Connection *connection, Arena *arena);
void key_values_free(KeyValues *values);

/* The value of a candidate whose key_column is `column`. */
KeyValue *key_value_of(KeyValues *values, sqlite3_value *column);

/* Applies the key's limit: steps are joined into equal spans, and of other values the busiest are shown. */
void key_values_limit(KeyValues *values);

/* Null comes first, then truth values, numbers, and texts with their numbers in order. */
int key_value_compare(const KeyValue *left, const KeyValue *right);
