#include "server/store/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/store/filter.h"
#include "server/timestamp.h"

enum {
    MINUTE_MS = 60 * 1000,
    HOUR_MS = 60 * MINUTE_MS,
    DAY_MS = 24 * HOUR_MS
};

#define NULL_COLUMN INT64_MIN

typedef struct KeyKind {
    const char *name, *column;
    const char *lookup; /* Gives the value for the column's integer. Without it, that is the value. */
    int64_t period_ms;  /* For a time. */
} KeyKind;

#define IN_TABLE(name, column, table) column, "SELECT " name " FROM " table " WHERE " column " = ?", 0

static const KeyKind kinds[] = {
    {"model", IN_TABLE("model", "origin", "origins")},
    {"author", IN_TABLE("author", "origin", "origins")},
    {"run", IN_TABLE("run", "origin", "origins")},
    {"batch", IN_TABLE("batch", "origin", "origins")},
    {"problem", IN_TABLE("name", "problem", "problems")},
    {"task", IN_TABLE("task", "outcome", "outcomes")},
    {"device", IN_TABLE("device", "outcome", "outcomes")},
    {"engine", IN_TABLE("engine", "outcome", "outcomes")},
    {"target", IN_TABLE("target", "outcome", "outcomes")},
    {"lane", IN_TABLE("lane", "outcome", "outcomes")},
    {"step", "step", NULL, 0},
    {"round", "round", NULL, 0},
    {"day", "created_at", NULL, DAY_MS},
    {"hour", "created_at", NULL, HOUR_MS},
    {"minute", "created_at", NULL, MINUTE_MS},
    {"meta.NAME", "number", "SELECT value FROM meta_fields WHERE field = ?", 0},
};

bool key_read(Key *key, Text name, Error *error) {
    SCOPED_BUFFER(known);
    Text kind_name = filter_is_meta_path(name) ? text_of("meta.NAME") : name;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (text_is(kind_name, kinds[i].name) && name.size < sizeof key->name) {
            *key = (Key){.kind = &kinds[i]};
            snprintf(key->name, sizeof key->name, "%.*s", TEXT_ARGS(name));
            return true;
        }
        buffer_format(&known, "%s%s", i ? ", " : "", kinds[i].name);
    }
    return error_set(error, "cannot group by \"%.*s\"; there are %s", TEXT_ARGS(text_cut(name, 60)),
                     known.data);
}

const char *key_column(const Key *key) {
    return key->kind->column;
}

static void read_fields(KeyValues *values) {
    Connection *connection = values->connection;
    values->field_count = (size_t)sql_number(connection, "SELECT max(number) FROM candidates") + 1;
    values->fields = ARENA_ARRAY(values->by_column.arena, uint32_t, values->field_count);
    sqlite3_stmt *rows = sql_rows(
        connection,
        "SELECT number, field FROM meta_fields CROSS JOIN candidate_fields USING (field) WHERE name = ?",
        sql_string(values->key->name));
    while (sql_next(connection, rows)) {
        size_t number = (size_t)sqlite3_column_int64(rows, 0);
        if (number < values->field_count)
            values->fields[number] = (uint32_t)sqlite3_column_int64(rows, 1);
    }
}

void key_values_start(KeyValues *values, const Key *key, Connection *connection, Arena *arena) {
    *values =
        (KeyValues){.key = key, .connection = connection, .by_column.arena = arena, .by_json.arena = arena};
    if (filter_is_meta_path(text_of(key->name)))
        read_fields(values);
}

void key_values_free(KeyValues *values) {
    for (size_t i = 0; i < values->count; i++)
        json_decref(values->items[i]->json);
    *values = (KeyValues){0};
}

static json_t *look_up(const KeyValues *values, int64_t column) {
    sqlite3_stmt *row =
        sql_rows_with(values->connection, values->key->kind->lookup, SQL_VALUES(sql_integer(column)));
    switch (sql_next(values->connection, row) ? sqlite3_column_type(row, 0) : SQLITE_NULL) {
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(row, 0));
    case SQLITE_FLOAT:
        return json_from_double(sqlite3_column_double(row, 0));
    case SQLITE_TEXT:
        return json_from_text(sql_column_text(row, 0));
    case SQLITE_BLOB:
        return json_boolean(text_is(sql_column_text(row, 0), "true"));
    default:
        return json_null();
    }
}

static json_t *json_of(const KeyValues *values, int64_t column) {
    const KeyKind *kind = values->key->kind;
    if (column == NULL_COLUMN)
        return json_null();
    if (kind->lookup)
        return look_up(values, column);
    if (kind->period_ms == 0)
        return json_integer(column);
    Timestamp start = timestamp_of(column * kind->period_ms);
    return kind->period_ms == DAY_MS ? json_sprintf("%.10s", start.text) : json_sprintf("%.19sZ", start.text);
}

/* Takes `json`. */
static KeyValue *intern(KeyValues *values, json_t *json) {
    Arena *arena = values->by_json.arena;
    SCOPED_BUFFER(text);
    json_append(&text, json);
    KeyValue *value = table_get(&values->by_json, 0, buffer_text(&text));
    if (value) {
        json_decref(json);
        return value;
    }
    value = ARENA_NEW(arena, KeyValue);
    *value = (KeyValue){.json = json, .index = values->count, .shown = value};
    *ARENA_PUSH(arena, values->items, values->count) = value;
    table_set(&values->by_json, 0, arena_text(arena, buffer_text(&text)), value);
    return value;
}

KeyValue *key_value_of(KeyValues *values, sqlite3_value *column) {
    int64_t integer = sqlite3_value_type(column) == SQLITE_NULL ? NULL_COLUMN : sqlite3_value_int64(column);
    if (values->fields)
        integer = (size_t)integer < values->field_count ? values->fields[integer] : 0;
    else if (values->key->kind->period_ms)
        integer /= values->key->kind->period_ms;
    TableSlot *slot = table_add(&values->by_column, (uint64_t)integer, (Text){0});
    if (slot->pointer == NULL)
        slot->pointer = intern(values, json_of(values, integer));
    return slot->pointer;
}

static int rank_of_type(const json_t *json) {
    if (json_is_null(json))
        return 0;
    if (json_is_boolean(json))
        return 1 + json_is_true(json);
    return json_is_number(json) ? 3 : 4;
}

int key_value_compare(const KeyValue *left, const KeyValue *right) {
    if (rank_of_type(left->json) != rank_of_type(right->json))
        return rank_of_type(left->json) - rank_of_type(right->json);
    if (json_is_string(left->json))
        return strverscmp(json_string_value(left->json), json_string_value(right->json));
    double first = json_number_value(left->json), second = json_number_value(right->json);
    return (first > second) - (first < second);
}

/* Of equally busy ones the later name wins, which is the newer checkpoint. */
static int compare_busiest_first(const void *left_pointer, const void *right_pointer) {
    const KeyValue *left = *(KeyValue *const *)left_pointer, *right = *(KeyValue *const *)right_pointer;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return key_value_compare(right, left);
}

static void keep_busiest(KeyValues *values) {
    qsort(values->items, values->count, sizeof *values->items, compare_busiest_first);
    for (size_t i = values->key->limit; i < values->count; i++)
        values->items[i]->shown = NULL;
}

/* A span goes by its first step. The sums are unsigned, so that no steps can make them overflow. */
static void join_steps(KeyValues *values) {
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < values->count; i++) {
        int64_t step = json_integer_value(values->items[i]->json);
        if (json_is_integer(values->items[i]->json)) {
            first = step < first ? step : first;
            last = step > last ? step : last;
        }
    }
    uint64_t span = ((uint64_t)last - (uint64_t)first) / values->key->limit + 1;
    values->span = (int64_t)span;
    for (size_t i = 0, count = values->count; i < count; i++) {
        KeyValue *value = values->items[i];
        uint64_t offset = (uint64_t)json_integer_value(value->json) - (uint64_t)first;
        uint64_t start = (uint64_t)first + offset / span * span;
        if (json_is_integer(value->json))
            value->shown = intern(values, json_integer((json_int_t)start));
    }
}

void key_values_limit(KeyValues *values) {
    if (values->key->limit == 0 || values->count <= values->key->limit)
        return;
    if (strcmp(values->key->name, "step") == 0)
        join_steps(values);
    else
        keep_busiest(values);
}
