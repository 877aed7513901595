#include "server/store/query.h"

#include <inttypes.h>

#include "base/json.h"
#include "server/timestamp.h"

#define RESULT_COLUMNS                                                                                       \
    "SELECT own.labels, coalesce(parent.id, own.repair_of), round, created_at, finished_at, verdict, "       \
    "status, task, step "                                                                                    \
    "FROM candidates JOIN outcomes USING (outcome) JOIN records AS own ON own.number = candidates.number "   \
    "LEFT JOIN records AS parent ON parent.number = candidates.parent "

static const char *const part_queries[] = {
    [PART_RESULT] = RESULT_COLUMNS "LEFT JOIN results USING (result) WHERE candidates.number = ?",
    [PART_HISTORY] = RESULT_COLUMNS "JOIN results ON results.number = candidates.number "
                                    "WHERE candidates.number = ? ORDER BY results.result",
    [PART_RECORD] = "SELECT record FROM records WHERE number = ?",
    [PART_RECEIVED] = "SELECT coalesce(received, record) FROM records WHERE number = ?",
    [PART_SOURCE] = "SELECT source FROM candidates JOIN results USING (result) WHERE candidates.number = ?",
    [PART_PTX] = "SELECT ptx FROM candidates JOIN results USING (result) WHERE candidates.number = ?",
};

static bool read_page(Selection *selection, Error *error) {
    size_t limit =
        selection->wanted && selection->wanted < SELECTION_PAGE ? selection->wanted : SELECTION_PAGE;
    SCOPED_BUFFER(tail);
    if (selection->after)
        buffer_format(&tail, "AND number %c %" PRId64, selection->is_newest_first ? '<' : '>',
                      selection->after);
    buffer_format(&tail, " ORDER BY number %s LIMIT %zu", selection->is_newest_first ? "DESC" : "", limit);
    Connection *connection = store_begin_read(selection->store);
    sqlite3_stmt *rows =
        filter_prepare(connection, selection->filter, FILTER_FIRST_FEW, "SELECT number", tail.data);
    selection->count = selection->taken = 0;
    while (sql_next(connection, rows))
        selection->page[selection->count++] = sqlite3_column_int64(rows, 0);
    sqlite3_finalize(rows);
    selection->ended = selection->count < limit;
    return store_end(selection->store, connection, error);
}

bool selection_next(Selection *selection, int64_t *number, Error *error) {
    if (selection->taken == selection->count && !selection->ended && !selection->failed)
        selection->failed = !read_page(selection, error);
    if (selection->taken == selection->count || selection->failed)
        return false;
    *number = selection->after = selection->page[selection->taken++];
    return true;
}

bool store_count(Store *store, const Filter *filter, int64_t *count, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = filter_prepare(connection, filter, FILTER_FIRST_FEW, "SELECT count(*)", "");
    *count = sql_next(connection, rows) ? sqlite3_column_int64(rows, 0) : 0;
    sqlite3_finalize(rows);
    return store_end(store, connection, error);
}

bool store_find(Store *store, const char *id, int64_t *number, Error *error) {
    Connection *connection = store_begin_read(store);
    *number = sql_number(connection, "SELECT number FROM records WHERE id = ?", sql_string(id));
    return store_end(store, connection, error);
}

static void append_members(Buffer *out, Text object) {
    buffer_append(out, text_slice(object, 1, object.size - 1));
}

/* The stored JSON is spliced in as text, which is many times faster than parsing and writing it again. */
static void append_result(Buffer *out, sqlite3_stmt *row) {
    Text verdict = sql_column_text(row, 5);
    Timestamp finished_at = timestamp_of(sqlite3_column_int64(row, 4));
    json_auto_t *changing =
        json_pack("{ss? sI ss ss?}", "repair_of", sql_column_string(row, 1), "round",
                  sqlite3_column_int64(row, 2), "created_at", timestamp_of(sqlite3_column_int64(row, 3)).text,
                  "finished_at", verdict.size ? finished_at.text : NULL);
    bool has_step = sqlite3_column_type(row, 8) != SQLITE_NULL;
    json_object_set_new(changing, "step",
                        has_step ? json_integer(sqlite3_column_int64(row, 8)) : json_null());
    const char *task = sql_column_string(row, 7);
    if (verdict.size == 0)
        json_object_update_new(changing, json_pack("{ss ss? ss? sn sn}", "status", sql_column_string(row, 6),
                                                   "task", task, "problem", task, "tier", "correct"));
    SCOPED_BUFFER(text);
    json_append(&text, changing);
    buffer_append_char(out, '{');
    append_members(out, sql_column_text(row, 0));
    buffer_append_char(out, ',');
    append_members(out, buffer_text(&text));
    if (verdict.size > 0) {
        buffer_append_char(out, ',');
        append_members(out, verdict);
    }
    buffer_append_char(out, '}');
}

bool store_append_part(Store *store, int64_t number, CandidatePart part, Buffer *out, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = sql_rows_with(connection, part_queries[part], SQL_VALUES(sql_integer(number)));
    for (size_t index = 0; sql_next(connection, rows); index++) {
        buffer_append_string(out, index ? "," : "");
        if (part == PART_RESULT || part == PART_HISTORY)
            append_result(out, rows);
        else
            buffer_append(out, sql_column_text(rows, 0));
    }
    return store_end(store, connection, error);
}

json_t *store_part_json(Store *store, int64_t number, CandidatePart part, Error *error) {
    SCOPED_BUFFER(text);
    return store_append_part(store, number, part, &text, error) ? json_parse(buffer_text(&text), error)
                                                                : NULL;
}
