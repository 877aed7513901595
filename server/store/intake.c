#include "server/store/intake.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/random.h"
#include "server/store/chains.h"
#include "server/store/facts.h"
#include "server/store/stats.h"
#include "server/timestamp.h"

enum {
    KEY_LIFETIME_MS = 24 * 60 * 60 * 1000,
    MOST_INVALID_LINES = 1000
};

/* The time comes first, so that new ids go to the end of their index. */
static Id new_id(char kind) {
    uint64_t secret;
    random_secret(&secret, sizeof secret);
    Id id;
    snprintf(id.text, sizeof id.text, "%c_%011" PRIx64 "%012" PRIx64, kind, timestamp_now_ms(), secret >> 16);
    return id;
}

/* The caller's own numbers must come back as they were, and json_append rounds to 15 digits. */
static void append_exactly(Buffer *out, const json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    buffer_append_string(out, text);
    free(text);
}

static void forget_old_keys(Connection *connection) {
    sql_run(connection, "DELETE FROM idempotency_keys WHERE created_at < ?",
            sql_integer(timestamp_now_ms() - KEY_LIFETIME_MS));
}

static void remember(Connection *connection, const Idempotency *idempotency, const char *id) {
    if (idempotency->key == NULL)
        return;
    forget_old_keys(connection);
    sql_run(connection, "INSERT OR REPLACE INTO idempotency_keys VALUES (?, ?, ?, ?)",
            sql_string(idempotency->key), sql_integer(timestamp_now_ms()),
            sql_string(idempotency->fingerprint.hex), sql_string(id));
}

bool store_recall(Store *store, const char *key, Id *id, Sha256 *fingerprint, Error *error) {
    *id = (Id){0};
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows =
        sql_rows(connection, "SELECT id, fingerprint FROM idempotency_keys WHERE key = ? AND created_at >= ?",
                 sql_string(key), sql_integer(timestamp_now_ms() - KEY_LIFETIME_MS));
    if (sql_next(connection, rows)) {
        snprintf(id->text, sizeof id->text, "%s", sql_column_string(rows, 0));
        snprintf(fingerprint->hex, sizeof fingerprint->hex, "%s", sql_column_string(rows, 1));
    }
    return store_end(store, connection, error);
}

/* These keys hold a line end, which no header can. */
bool store_leave_unanswered(Store *store, const Sha256 *fingerprint, int64_t number, Error *error) {
    Connection *connection = store_begin_write(store);
    sql_run(connection,
            "INSERT OR REPLACE INTO idempotency_keys "
            "SELECT ?1 || char(10) || id, ?2, ?1, id FROM records WHERE number = ?3",
            sql_string(fingerprint->hex), sql_integer(timestamp_now_ms()), sql_integer(number));
    return store_end(store, connection, error);
}

bool store_take_unanswered(Store *store, const Sha256 *fingerprint, Id *id, Error *error) {
    *id = (Id){0};
    Connection *connection = store_begin_write(store);
    forget_old_keys(connection);
    sqlite3_stmt *rows =
        sql_rows(connection,
                 "DELETE FROM idempotency_keys WHERE key = (SELECT key FROM idempotency_keys "
                 "WHERE key BETWEEN ?1 || char(10) AND ?1 || char(11)) RETURNING id",
                 sql_string(fingerprint->hex));
    while (sql_next(connection, rows))
        snprintf(id->text, sizeof id->text, "%s", sql_column_string(rows, 0));
    return store_end(store, connection, error);
}

/* Gives its number, and writes the members of its result that never change to `labels`. */
static int64_t add_candidate(Connection *connection, const json_t *fields, const char *id, const char *batch,
                             Buffer *labels) {
    json_auto_t *origin =
        json_pack("{sO? sO? sO? ss?}", "model", json_object_get(fields, "model"), "author",
                  json_object_get(fields, "author"), "run", json_object_get(fields, "run"), "batch", batch);
    json_auto_t *members = json_pack("{ss sO?}", "id", id, "record_id", json_object_get(fields, "id"));
    json_object_update(members, origin);
    json_object_set_new(members, "meta", json_pack("O?", json_object_get(fields, "meta")));
    append_exactly(labels, members);

    const json_t *task = json_object_get(fields, "task");
    const char *task_name = json_get_string(task, "name", json_string_value(task));
    return sql_number(connection,
                      "INSERT INTO candidates (origin, outcome, round, created_at) VALUES (?, ?, 0, "
                      "max(?, coalesce((SELECT max(created_at) FROM candidates), 0))) RETURNING number",
                      sql_integer(facts_origin(connection, origin)),
                      sql_integer(facts_unfinished(connection, "queued", task_name)),
                      sql_integer(timestamp_now_ms()));
}

/* `json` is the record's text. Gives its id. */
static Id add_record(Connection *connection, Entry *entry, size_t index, Text json, const char *batch) {
    Record *record = &entry->records[index];
    const json_t *fields = record->fields;
    Id id = new_id('c');
    SCOPED_BUFFER(labels);
    record->number = add_candidate(connection, fields, id.text, batch, &labels);
    Link link = {
        .number = record->number,
        .record_id = record_name(&entry->arena, json_object_get(fields, "id")),
        .repair_of = record_name(&entry->arena, json_object_get(fields, "repair_of")),
        .run = json_get_string(fields, "run", NULL),
        .batch = batch,
        .parent = record->mends_previous ? entry->records[index - 1].number : 0,
    };
    bool keeps_received = !entry->is_verbatim && index + 1 == entry->record_count;
    sql_run(
        connection,
        "INSERT INTO records (number, id, record_id, run, repair_of, prompt_sha256, response_sha256, labels, "
        "record, received) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        sql_integer(record->number), sql_string(id.text), sql_string(link.record_id), sql_string(link.run),
        sql_string(link.repair_of), sql_text(text_of(record->prompt.hex)), sql_string(record->response.hex),
        sql_text(buffer_text(&labels)), sql_text(json),
        sql_blob(keeps_received ? entry->received : text_of("")));
    chains_link(connection, &link);
    return id;
}

static int64_t add_entry(Connection *connection, Entry *entry, const Placement *placement, Id *last) {
    int64_t job_count = 0;
    for (size_t i = 0; i < entry->record_count; i++) {
        Record *record = &entry->records[i];
        SCOPED_BUFFER(written);
        if (!entry->is_verbatim)
            append_exactly(&written, record->fields);
        Text json = entry->is_verbatim ? entry->received : buffer_text(&written);
        *last = add_record(connection, entry, i, json, placement->batch);
        job_count += sql_run(connection, "INSERT INTO jobs (number, urgent) VALUES (?, ?)",
                             sql_integer(record->number), sql_integer(placement->is_urgent));
    }
    return job_count;
}

static void add_invalid_line(Connection *connection, const char *batch, const Entry *entry) {
    int64_t count = sql_number(
        connection,
        "UPDATE batches SET invalid_count = invalid_count + 1 WHERE id = ? RETURNING invalid_count",
        sql_string(batch));
    if (count <= MOST_INVALID_LINES)
        sql_run(connection, "INSERT INTO invalid_lines VALUES (?, ?, ?)", sql_string(batch),
                sql_integer(entry->line), sql_string(entry->problem.message));
}

bool store_add(Store *store, Entry *entries, size_t count, const Placement *placement, int64_t *job_count,
               Error *error) {
    Connection *connection = store_begin_write(store);
    Id last = {0};
    *job_count = 0;
    for (size_t i = 0; i < count; i++) {
        *job_count += add_entry(connection, &entries[i], placement, &last);
        if (placement->batch && entries[i].record_count == 0)
            add_invalid_line(connection, placement->batch, &entries[i]);
    }
    if (placement->batch)
        sql_run(connection, "UPDATE batches SET entry_count = entry_count + ? WHERE id = ?",
                sql_integer((int64_t)count), sql_string(placement->batch));
    remember(connection, &placement->idempotency, last.text);
    return store_end(store, connection, error);
}

bool store_add_batch(Store *store, const Idempotency *idempotency, Id *batch, Error *error) {
    *batch = new_id('b');
    Connection *connection = store_begin_write(store);
    sql_run(connection, "INSERT INTO batches (id, created_at, state) VALUES (?, ?, 'receiving')",
            sql_string(batch->text), sql_integer(timestamp_now_ms()));
    remember(connection, idempotency, batch->text);
    return store_end(store, connection, error);
}

bool store_batch_resume_point(Store *store, const char *batch, int64_t *entry_count, Error *error) {
    Connection *connection = store_begin_read(store);
    *entry_count =
        sql_number(connection, "SELECT iif(state = 'receiving', entry_count, -1) FROM batches WHERE id = ?",
                   sql_string(batch));
    return store_end(store, connection, error);
}

bool store_close_batch(Store *store, const char *batch, Error *error) {
    Connection *connection = store_begin_write(store);
    sql_run(connection, "UPDATE batches SET state = 'received' WHERE id = ? AND state = 'receiving'",
            sql_string(batch));
    return store_end(store, connection, error);
}

static json_t *read_batch(Connection *connection, const char *id) {
    sqlite3_stmt *rows = sql_rows(
        connection, "SELECT state, created_at, invalid_count FROM batches WHERE id = ?", sql_string(id));
    if (!sql_next(connection, rows))
        return json_null();
    json_t *invalid = json_array();
    json_t *batch = json_pack("{ss ss ss sI so}", "id", id, "status", sql_column_string(rows, 0),
                              "created_at", timestamp_of(sqlite3_column_int64(rows, 1)).text, "invalid_count",
                              sqlite3_column_int64(rows, 2), "invalid", invalid);
    rows = sql_rows(connection, "SELECT line, message FROM invalid_lines WHERE batch = ? ORDER BY rowid",
                    sql_string(id));
    while (sql_next(connection, rows))
        json_array_append_new(invalid, json_pack("{sI so}", "line", sqlite3_column_int64(rows, 0), "message",
                                                 json_from_text(sql_column_text(rows, 1))));
    return batch;
}

static bool count_batch(Store *store, json_t *batch, Error *error) {
    static const char *const copied[] = {"total", "tiers", "errors", "cancelled"};
    SCOPED_ARENA(arena);
    Filter filter = {.arena = &arena};
    json_auto_t *tally = filter_add(&filter, "batch", json_get_string(batch, "id", ""), error)
                             ? store_tally(store, &filter, error)
                             : NULL;
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_object_set(batch, copied[i], json_object_get(tally, copied[i]));
    int64_t pending = json_get_integer(tally, "pending", 0);
    json_object_set_new(batch, "done", json_integer(json_get_integer(tally, "total", 0) - pending));
    if (text_is(json_get_text(batch, "status"), "received"))
        json_object_set_new(batch, "status", json_string(pending ? "running" : "done"));
    return tally != NULL;
}

json_t *store_batch(Store *store, const char *batch, Error *error) {
    Connection *connection = store_begin_read(store);
    json_auto_t *found = read_batch(connection, batch);
    if (!store_end(store, connection, error) || (!json_is_null(found) && !count_batch(store, found, error)))
        return NULL;
    return json_incref(found);
}

bool store_add_task(Store *store, const char *name, const json_t *definition, Error *error) {
    SCOPED_BUFFER(text);
    append_exactly(&text, definition);
    Connection *connection = store_begin_write(store);
    sql_run(connection, "INSERT OR REPLACE INTO tasks VALUES (?, ?)", sql_string(name),
            sql_text(buffer_text(&text)));
    return store_end(store, connection, error);
}

json_t *store_tasks(Store *store, Error *error) {
    json_auto_t *definitions = json_array();
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = sql_rows(connection, "SELECT definition FROM tasks ORDER BY name");
    while (sql_next(connection, rows))
        json_array_append_new(definitions, json_parse(sql_column_text(rows, 0), error));
    return store_end(store, connection, error) ? json_incref(definitions) : NULL;
}
