#include "server/tuning/archive.h"

#include <string.h>

#include "base/json.h"
#include "server/store/query.h"
#include "server/timestamp.h"

#define OF_RUN(name) "origin IN (SELECT origin FROM origins WHERE run = " name ")"
#define JOBS_OF_RUN(name) "FROM candidates CROSS JOIN jobs USING (number) WHERE " OF_RUN(name)

enum {
    MOST_NAME_BYTES = 100
};

/* A name must fit in a path, and be told from a condition. */
static bool is_sweep_name(const char *name) {
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return name[size] == '\0' && size > 0 && size <= MOST_NAME_BYTES && name[0] != '.';
}

static json_t *column_json(Connection *connection, sqlite3_stmt *rows, int column) {
    Error error;
    json_t *value = json_parse(sql_column_text(rows, column), &error);
    if (value == NULL)
        sql_fail(connection, error.message);
    return value;
}

/* From a row that starts with the columns of `sweeps`. */
static json_t *sweep_of_row(Connection *connection, sqlite3_stmt *row) {
    json_t *sweep = json_pack("{ss ss}", "name", sql_column_string(row, 0), "created_at",
                              timestamp_of(sqlite3_column_int64(row, 1)).text);
    json_object_update_new(sweep, column_json(connection, row, 2));
    return sweep;
}

static json_t *find_sweep(Connection *connection, const char *name) {
    sqlite3_stmt *rows = sql_rows(connection, "SELECT * FROM sweeps WHERE name = ?", sql_string(name));
    return sql_next(connection, rows) ? sweep_of_row(connection, rows) : NULL;
}

static bool has_value(const json_t *values, const json_t *value) {
    for (size_t i = 0; i < json_array_size(values); i++)
        if (json_equal(json_array_get(values, i), value))
            return true;
    return false;
}

static void add_values(json_t *parameters, const json_t *added) {
    const char *name;
    json_t *values;
    json_object_foreach(parameters, name, values) {
        const json_t *others = json_object_get(added, name);
        for (size_t i = 0; i < json_array_size(others); i++)
            if (!has_value(values, json_array_get(others, i)))
                json_array_append(values, json_array_get(others, i));
    }
}

static void write_sweep(Connection *connection, const char *name, const json_t *definition,
                        const json_t *imported) {
    SCOPED_BUFFER(text);
    json_append(&text, definition);
    sql_run(connection,
            "INSERT INTO sweeps VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET definition = ?3",
            sql_string(name), sql_integer(timestamp_now_ms()), sql_text(buffer_text(&text)));
    for (size_t i = 0; i < json_array_size(imported); i++) {
        SCOPED_ARENA(arena);
        buffer_truncate(&text, 0);
        json_append(&text, json_array_get(imported, i));
        sql_run(connection, "INSERT OR REPLACE INTO imported_measurements VALUES (?, ?, ?)", sql_string(name),
                sql_string(measurement_subject(&arena, json_array_get(imported, i))),
                sql_text(buffer_text(&text)));
    }
}

TuningStatus archive_put_sweep(Store *store, const char *name, const json_t *definition,
                               const json_t *imported, Error *error) {
    if (!is_sweep_name(name)) {
        error_format(error, "a sweep's name has 1 to %d letters, digits, dots, dashes and underscores",
                     MOST_NAME_BYTES);
        return TUNING_INVALID;
    }
    Connection *connection = store_begin_write(store);
    json_auto_t *earlier = find_sweep(connection, name);
    bool is_taken = earlier ? !text_equals(json_get_text(earlier, "fingerprint"),
                                           json_get_text(definition, "fingerprint"))
                            : sql_number(connection, "SELECT 1 FROM origins WHERE run = ?", sql_string(name));
    json_auto_t *merged = json_copy((json_t *)definition);
    add_values(json_object_get(earlier, "parameters"), json_object_get(definition, "parameters"));
    json_object_set(merged, "parameters", json_object_get(earlier, "parameters"));
    if (!is_taken)
        write_sweep(connection, name, merged, imported);
    if (!store_end(store, connection, error))
        return TUNING_FAULT;
    if (is_taken)
        error_format(error, "\"%s\" names %s; choose another name", name,
                     earlier ? "a sweep of another record, other macros or another device" : "a run");
    return is_taken ? TUNING_CONFLICT : TUNING_OK;
}

TuningStatus archive_get_sweep(Store *store, const char *name, json_t **sweep, Error *error) {
    Connection *connection = store_begin_read(store);
    *sweep = find_sweep(connection, name);
    if (!store_end(store, connection, error))
        return TUNING_FAULT;
    if (*sweep == NULL)
        error_format(error, "there is no sweep \"%.100s\"", name);
    json_object_del(*sweep, "fingerprint");
    return *sweep ? TUNING_OK : TUNING_NOT_FOUND;
}

json_t *archive_list_sweeps(Store *store, Error *error) {
    json_auto_t *sweeps = json_array();
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = sql_rows(
        connection, "SELECT *, (SELECT count(*) FROM imported_measurements WHERE sweep = name) + "
                    "(SELECT count(*) FROM candidates WHERE " OF_RUN(
                        "name") "), (SELECT count(*) " JOBS_OF_RUN("name") ") "
                                                                           "FROM sweeps ORDER BY rowid DESC");
    while (sql_next(connection, rows)) {
        json_t *sweep = sweep_of_row(connection, rows);
        json_object_del(sweep, "fingerprint");
        json_object_set_new(sweep, "total", json_integer(sqlite3_column_int64(rows, 3)));
        json_object_set_new(sweep, "pending", json_integer(sqlite3_column_int64(rows, 4)));
        json_array_append_new(sweeps, sweep);
    }
    return store_end(store, connection, error) ? json_incref(sweeps) : NULL;
}

bool archive_pending(Store *store, const char *name, int64_t *last, int64_t *count, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows =
        sql_rows(connection, "SELECT max(number), count(*) " JOBS_OF_RUN("?"), sql_string(name));
    bool has_row = sql_next(connection, rows);
    *last = has_row ? sqlite3_column_int64(rows, 0) : 0;
    *count = has_row ? sqlite3_column_int64(rows, 1) : 0;
    return store_end(store, connection, error);
}

bool archive_read_selection(Filter *filter, const char *selection, Error *error) {
    if (strchr(selection, '=') == NULL)
        return filter_add(filter, "run", selection, error);
    Text all = text_of(selection);
    for (size_t start = 0, end; start < all.size; start = end + 1) {
        end = text_find(all, start, ",");
        char *name = arena_string(filter->arena, text_slice(all, start, end)), *equals = strchr(name, '=');
        if (equals == NULL)
            return error_set(error, "\"%.100s\" is not NAME=VALUE", name);
        *equals = '\0';
        if (!filter_add(filter, name, equals + 1, error))
            return false;
    }
    return true;
}

static bool add_candidates(Store *store, const Filter *filter, json_t *measurements, Error *error) {
    Selection selection = {.store = store, .filter = filter};
    for (int64_t number; selection_next(&selection, &number, error);) {
        json_auto_t *record = store_part_json(store, number, PART_RECORD, error);
        json_auto_t *result = record ? store_part_json(store, number, PART_RESULT, error) : NULL;
        if (result == NULL)
            return false;
        json_array_append_new(measurements, measurement_of(record, result));
    }
    return !selection.failed;
}

static bool add_imported(Store *store, const char *name, json_t *measurements, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows =
        sql_rows(connection, "SELECT measurement FROM imported_measurements WHERE sweep = ? ORDER BY rowid",
                 sql_string(name));
    while (sql_next(connection, rows))
        json_array_append_new(measurements, column_json(connection, rows, 0));
    return store_end(store, connection, error);
}

TuningStatus archive_measurements(Store *store, const char *selection, json_t **measurements, Error *error) {
    SCOPED_ARENA(arena);
    Filter filter = {.arena = &arena};
    int64_t count;
    *measurements = json_array();
    if (!archive_read_selection(&filter, selection, error))
        return TUNING_INVALID;
    if (!store_count(store, &filter, &count, error))
        return TUNING_FAULT;
    if (count > ARCHIVE_MOST_MEASUREMENTS) {
        error_format(
            error,
            "\"%.100s\" selects more than the limit of %d results; add a condition, or compare by problem",
            selection, ARCHIVE_MOST_MEASUREMENTS);
        return TUNING_INVALID;
    }
    return add_candidates(store, &filter, *measurements, error) &&
                   add_imported(store, selection, *measurements, error)
               ? TUNING_OK
               : TUNING_FAULT;
}
