#include "server/store/jobs.h"

#include "base/json.h"
#include "server/records/record.h"
#include "server/store/facts.h"
#include "server/store/query.h"
#include "server/timestamp.h"

#define IN_BATCH "origin IN (SELECT origin FROM origins WHERE batch = ?1)"

static json_t *parse_column(Connection *connection, sqlite3_stmt *rows, int column) {
    Error error;
    json_t *value = json_parse(sql_column_text(rows, column), &error);
    if (value == NULL)
        sql_fail(connection, error.message);
    return value;
}

bool store_next_job(Store *store, bool is_urgent, int64_t after, Job *job, Error *error) {
    *job = (Job){.is_urgent = is_urgent};
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = sql_rows(connection,
                                  "SELECT job, number, record, result FROM jobs JOIN records USING (number) "
                                  "JOIN candidates USING (number) "
                                  "WHERE urgent = ? AND job > ? ORDER BY job LIMIT 1",
                                  sql_integer(is_urgent), sql_integer(after));
    if (sql_next(connection, rows)) {
        job->key = sqlite3_column_int64(rows, 0);
        job->number = sqlite3_column_int64(rows, 1);
        job->is_rerun = sqlite3_column_int64(rows, 3) != 0;
        /* A damaged record is left NULL, to end as a fault and not to block the queue. */
        job->record = json_parse(sql_column_text(rows, 2), error);
    }
    if (store_end(store, connection, error))
        return true;
    json_decref(job->record);
    return false;
}

bool store_count_jobs(Store *store, int64_t *count, int64_t *last_key, Error *error) {
    Connection *connection = store_begin_read(store);
    *count = sql_number(connection, "SELECT count(*) FROM jobs");
    *last_key = sql_number(connection, "SELECT max(job) FROM jobs");
    return store_end(store, connection, error);
}

bool store_count_urgent_jobs(Store *store, int64_t *count, Error *error) {
    Connection *connection = store_begin_read(store);
    *count = sql_number(connection, "SELECT count(*) FROM jobs WHERE urgent = 1");
    return store_end(store, connection, error);
}

bool store_count_faults(Store *store, int64_t number, int64_t *count, Error *error) {
    Connection *connection = store_begin_read(store);
    *count = sql_number(
        connection,
        "SELECT count(*) FROM candidates JOIN outcomes USING (outcome) JOIN results USING (number) "
        "WHERE number = ? AND status = 'error'",
        sql_integer(number));
    return store_end(store, connection, error);
}

bool store_has_job(Store *store, int64_t number, bool *has_job, Error *error) {
    Connection *connection = store_begin_read(store);
    *has_job = sql_number(connection, "SELECT 1 FROM jobs WHERE number = ?", sql_integer(number));
    return store_end(store, connection, error);
}

bool store_last_job_of_batch(Store *store, const char *batch, int64_t *number, Error *error) {
    Connection *connection = store_begin_read(store);
    *number = sql_number(connection,
                         "SELECT max(number) FROM candidates CROSS JOIN jobs USING (number) WHERE " IN_BATCH,
                         sql_string(batch));
    return store_end(store, connection, error);
}

/* The candidate's current verdict and its key in `results`; or NULL. */
static json_t *current_verdict(Connection *connection, int64_t number, int64_t *result) {
    sqlite3_stmt *rows = sql_rows(connection,
                                  "SELECT result, verdict FROM candidates JOIN results USING (result) "
                                  "WHERE candidates.number = ?",
                                  sql_integer(number));
    if (!sql_next(connection, rows))
        return NULL;
    *result = sqlite3_column_int64(rows, 0);
    json_t *verdict = parse_column(connection, rows, 1);
    sqlite3_reset(rows);
    return verdict;
}

static json_t *fault_verdict(const Job *job, const Error *fault) {
    const json_t *task = json_object_get(job->record, "task");
    const char *name = json_get_string(task, "name", json_string_value(task));
    return json_pack("{ss so ss? ss? sn sn sn}", "status", "error", "error", json_from_string(fault->message),
                     "task", name, "problem", name, "tier", "correct", "reward");
}

/* Only the reader saw the bytes as they came, so its hashes replace the validator's. */
static void set_received_hashes(Connection *connection, int64_t number, json_t *verdict) {
    json_t *hashes = json_copy(json_object_get(verdict, "sha256"));
    json_object_set_new(verdict, "sha256", hashes ? hashes : json_object());
    hashes = json_object_get(verdict, "sha256");
    sqlite3_stmt *rows =
        sql_rows(connection, "SELECT prompt_sha256, response_sha256 FROM records WHERE number = ?",
                 sql_integer(number));
    if (sql_next(connection, rows)) {
        json_object_set_new(hashes, "prompt", json_from_string(sql_column_string(rows, 0)));
        json_object_set_new(hashes, "response", json_from_string(sql_column_string(rows, 1)));
    }
}

static void add_result(Connection *connection, const Job *job, const Verdict *verdict, const Error *fault) {
    json_auto_t *members = verdict ? json_pack("{ss}", "status", "done") : fault_verdict(job, fault);
    if (verdict)
        json_object_update(members, verdict->result);
    if (verdict && json_get_bool(job->record, TASK_FROM_PROBLEM_NAME, false))
        json_object_set_new(members, "task_found_by", json_string("problem_name"));
    set_received_hashes(connection, job->number, members);
    SCOPED_BUFFER(text);
    json_append(&text, members);
    int64_t result =
        sql_number(connection,
                   "INSERT INTO results (number, finished_at, verdict, source, ptx) VALUES (?, ?, ?, ?, ?) "
                   "RETURNING result",
                   sql_integer(job->number), sql_integer(timestamp_now_ms()), sql_text(buffer_text(&text)),
                   sql_text(verdict ? buffer_text(&verdict->source) : text_of("")),
                   sql_text(verdict ? buffer_text(&verdict->ptx) : text_of("")));
    json_auto_t *earlier = current_verdict(connection, job->number, &(int64_t){0});
    if (verdict == NULL && text_is(json_get_text(earlier, "status"), "done"))
        return;
    facts_drop_hashes(connection, job->number, earlier);
    facts_set(connection, job->number, result, members);
}

bool store_finish(Store *store, const Job *job, const Verdict *verdict, const Error *fault, bool *is_stored,
                  Error *error) {
    Connection *connection = store_begin_write(store);
    *is_stored = sql_run(connection, "DELETE FROM jobs WHERE job = ?", sql_integer(job->key)) > 0;
    if (*is_stored)
        add_result(connection, job, verdict, fault);
    return store_end(store, connection, error);
}

bool store_add_jobs(Store *store, const int64_t *numbers, size_t count, bool is_urgent, int64_t *job_count,
                    Error *error) {
    Connection *connection = store_begin_write(store);
    *job_count = 0;
    for (size_t i = 0; i < count; i++)
        *job_count += sql_run(connection, "INSERT OR IGNORE INTO jobs (number, urgent) VALUES (?, ?)",
                              sql_integer(numbers[i]), sql_integer(is_urgent));
    return store_end(store, connection, error);
}

bool store_cancel_batch(Store *store, const char *batch, int64_t *job_count, Error *error) {
    Connection *connection = store_begin_write(store);
    *job_count = sql_run(
        connection, "DELETE FROM jobs WHERE number IN (SELECT number FROM candidates WHERE " IN_BATCH ")",
        sql_string(batch));
    sqlite3_stmt *rows = sql_rows(connection,
                                  "SELECT outcome, task FROM outcomes WHERE status = 'queued' AND outcome IN "
                                  "(SELECT outcome FROM candidates WHERE " IN_BATCH ")",
                                  sql_string(batch));
    while (sql_next(connection, rows))
        sql_run(connection, "UPDATE candidates SET outcome = ?3 WHERE +outcome = ?2 AND " IN_BATCH,
                sql_string(batch), sql_integer(sqlite3_column_int64(rows, 0)),
                sql_integer(facts_unfinished(connection, "cancelled", sql_column_string(rows, 1))));
    sql_run(connection, "UPDATE batches SET state = 'cancelled' WHERE id = ? AND (? OR state = 'receiving')",
            sql_string(batch), sql_integer(*job_count));
    return store_end(store, connection, error);
}

static void retier_one(Connection *connection, int64_t number, const Policy *policy, int64_t *examined,
                       int64_t *changed) {
    int64_t result = 0;
    json_auto_t *before = current_verdict(connection, number, &result);
    if (!text_is(json_get_text(before, "status"), "done"))
        return;
    json_auto_t *after = json_deep_copy(before);
    policy_apply(policy, after);
    ++*examined;
    *changed += !text_equals(json_get_text(before, "tier"), json_get_text(after, "tier"));
    if (json_equal(before, after))
        return;
    SCOPED_BUFFER(text);
    json_append(&text, after);
    sql_run(connection, "UPDATE results SET verdict = ? WHERE result = ?", sql_text(buffer_text(&text)),
            sql_integer(result));
    facts_drop_hashes(connection, number, before);
    facts_set(connection, number, result, after);
}

bool store_retier(Store *store, const Filter *filter, const Policy *policy, int64_t *examined,
                  int64_t *changed, Error *error) {
    *examined = *changed = 0;
    Selection selection = {.store = store, .filter = filter};
    for (int64_t number; selection_next(&selection, &number, error);) {
        Connection *connection = store_begin_write(store);
        retier_one(connection, number, policy, examined, changed);
        if (!store_end(store, connection, error))
            return false;
    }
    return !selection.failed && store_flush(store, error);
}
