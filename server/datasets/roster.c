#include "server/datasets/roster.h"

#include <stdio.h>

#include "base/assets.h"
#include "base/json.h"
#include "server/store/facts.h"

const char *dataset_sql(const char *name) {
    char path[128];
    snprintf(path, sizeof path, "server/datasets/sql/%s", name);
    return asset_text(path).data;
}

static SqlValue integer_at(sqlite3_stmt *row, int column) {
    bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
    return is_null ? sql_string(NULL) : sql_integer(sqlite3_column_int64(row, column));
}

static SqlValue hash_or(const char *hex, SqlValue fallback) {
    return hex ? sql_integer(facts_hash_prefix(hex)) : fallback;
}

/* `row` is from sql/roster_entry.sql. */
static void add_entry(Roster *roster, int64_t number, sqlite3_stmt *row, const char *dropped) {
    Text listed = sql_column_text(row, 10);
    json_auto_t *sources = listed.size ? json_parse(listed, &(Error){0}) : NULL;
    SqlValue response = hash_or(sql_column_string(row, 9), sql_string(NULL));
    SqlValue exact = hash_or(json_string_value(json_array_get(sources, 0)), response);
    SqlValue merit = integer_at(row, 5);
    if (dropped == NULL && merit.type == SQLITE_NULL)
        dropped = "no_verdict";
    if (dropped == NULL && sqlite3_column_int(row, 11))
        dropped = "has_defines";
    sql_run(&roster->scratch, "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            sql_integer(number), sql_string(dropped), integer_at(row, 0), integer_at(row, 1),
            sql_text(sql_column_text(row, 2)), sql_text(sql_column_text(row, 3)),
            sql_text(sql_column_text(row, 4)), merit, sql_real(sql_column_real(row, 6)),
            sql_real(sql_column_real(row, 7)), hash_or(sql_column_string(row, 8), sql_string(NULL)), response,
            exact, hash_or(json_string_value(json_array_get(sources, 1)), exact));
}

/* Adds the matches that are not there yet. */
static bool add_matches(Roster *roster, Selection *selection, RosterNeeds needs, const char *dropped,
                        Progress progress, Error *error) {
    const char *query = dataset_sql("roster_entry.sql");
    int64_t total, done = 0;
    if (!store_count(selection->store, selection->filter, &total, error))
        return false;
    for (int64_t number; !roster->scratch.failed && selection_next(selection, &number, error); done++) {
        progress_report(progress, done, total);
        if (dropped &&
            sql_number(&roster->scratch, "SELECT 1 FROM entries WHERE number = ?", sql_integer(number)))
            continue;
        Connection *connection = store_begin_read(selection->store);
        sqlite3_stmt *row = sql_rows_with(connection, query,
                                          SQL_VALUES(sql_integer(number), sql_integer(needs.needs_sources),
                                                     sql_integer(needs.needs_whole_responses)));
        if (sql_next(connection, row))
            add_entry(roster, number, row, dropped);
        if (!store_end(selection->store, connection, error))
            return false;
    }
    return !selection->failed && roster_check(roster, error);
}

bool roster_open(Roster *roster, Store *store, const Filter *filter, RosterNeeds needs, Progress progress,
                 Error *error) {
    if (!sql_open(&roster->scratch, "", SQLITE_OPEN_READWRITE, error))
        return false;
    sql_script(&roster->scratch, dataset_sql("roster.sql"));
    if (!add_matches(roster, &(Selection){.store = store, .filter = filter}, needs, NULL, progress, error))
        return false;
    if (!needs.needs_relatives || filter->term_count == 0)
        return true;
    Filter everything = {.arena = filter->arena};
    return add_matches(roster, &(Selection){.store = store, .filter = &everything}, needs, "filtered",
                       progress, error);
}

void roster_close(Roster *roster) {
    sql_close(&roster->scratch);
}

bool roster_check(const Roster *roster, Error *error) {
    return !roster->scratch.failed ||
           error_set(error, "the scratch database in $TMPDIR: %s", roster->scratch.error.message);
}

void roster_rank_duplicates(Roster *roster, bool is_normalised, bool with_parents) {
    sql_reset(&roster->scratch);
    sql_run_with(&roster->scratch, dataset_sql("rank_duplicates.sql"),
                 SQL_VALUES(sql_integer(is_normalised), sql_integer(with_parents)));
}

json_t *roster_dropped(Roster *roster) {
    json_t *counts = json_object();
    sqlite3_stmt *rows =
        sql_rows(&roster->scratch,
                 "SELECT dropped, count(*) FROM entries WHERE dropped != 'filtered' GROUP BY dropped");
    while (sql_next(&roster->scratch, rows))
        json_object_set_new(counts, sql_column_string(rows, 0), json_integer(sqlite3_column_int64(rows, 1)));
    return counts;
}

json_t *candidate_facts(Store *store, int64_t number, Error *error) {
    SCOPED_BUFFER(text);
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *row = sql_rows_with(connection, dataset_sql("facts.sql"), SQL_VALUES(sql_integer(number)));
    if (sql_next(connection, row))
        buffer_append(&text, sql_column_text(row, 0));
    return store_end(store, connection, error) ? json_parse(buffer_text(&text), error) : NULL;
}
