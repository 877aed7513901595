#include "server/store/facts.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "validator/verdict/findings.h"

static int64_t intern(Connection *connection, const char *find, const char *add, const json_t *facts) {
    SCOPED_BUFFER(text);
    json_append(&text, facts);
    const SqlValue *values = SQL_VALUES(sql_text(buffer_text(&text)));
    int64_t key = sql_number_with(connection, find, values);
    return key ? key : sql_number_with(connection, add, values);
}

int64_t facts_origin(Connection *connection, const json_t *origin) {
    return intern(connection, "SELECT origin FROM origins WHERE facts = ?",
                  "INSERT INTO origins (facts) VALUES (?) RETURNING origin", origin);
}

static int64_t intern_outcome(Connection *connection, const json_t *outcome) {
    return intern(connection, "SELECT outcome FROM outcomes WHERE facts = ?",
                  "INSERT INTO outcomes (facts) VALUES (?) RETURNING outcome", outcome);
}

int64_t facts_unfinished(Connection *connection, const char *status, const char *task) {
    json_auto_t *outcome = json_pack("{ss ss?}", "status", status, "task", task);
    return intern_outcome(connection, outcome);
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static json_t *finding_codes(const json_t *findings) {
    SCOPED_ARENA(arena);
    const char **codes = ARENA_ARRAY(&arena, const char *, json_array_size(findings) + 1);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!text_is(json_get_text(json_array_get(findings, i), "severity"), "info"))
            codes[count++] = json_get_string(json_array_get(findings, i), "code", "");
    qsort(codes, count, sizeof *codes, compare_strings);
    SCOPED_BUFFER(list);
    buffer_append_char(&list, ' ');
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(codes[i], codes[i - 1]) != 0)
            buffer_format(&list, "%s ", codes[i]);
    return json_from_text(buffer_text(&list));
}

static int64_t outcome_of(Connection *connection, const json_t *verdict) {
    static const char *const copied[] = {"status", "task",   "tier",  "correct", "unverified_reason",
                                         "lane",   "engine", "target"};
    json_auto_t *outcome = json_object();
    /* Setting a member to NULL does nothing, so what the verdict lacks is left out. */
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_object_set(outcome, copied[i], json_object_get(verdict, copied[i]));
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        const json_t *report = json_object_get(json_object_get(verdict, "stages"), stage_name(stage));
        json_object_set(outcome, stage_name(stage), json_object_get(report, "status"));
    }
    json_object_set_new(outcome, "findings", finding_codes(json_object_get(verdict, "findings")));
    json_object_set(outcome, "device", json_object_get(json_object_get(verdict, "ran_on"), "device"));
    json_object_set(outcome, "sizes", json_object_get(json_object_get(verdict, "benchmark"), "sizes"));
    json_object_set(outcome, "provisional_correct",
                    json_object_get(json_object_get(verdict, "provisional"), "correct"));
    return intern_outcome(connection, outcome);
}

int64_t facts_hash_prefix(const char *hex) {
    char digits[16];
    snprintf(digits, sizeof digits, "%.15s", hex);
    return strtoll(digits, NULL, 16);
}

static void run_for_each_hash(Connection *connection, const char *sql, int64_t number,
                              const json_t *verdict) {
    const char *name;
    json_t *hash;
    json_object_foreach(json_object_get(verdict, "sha256"), name, hash) {
        if (json_is_string(hash))
            sql_run_with(
                connection, sql,
                SQL_VALUES(sql_integer(facts_hash_prefix(json_string_value(hash))), sql_integer(number)));
    }
}

void facts_drop_hashes(Connection *connection, int64_t number, const json_t *verdict) {
    run_for_each_hash(connection, "DELETE FROM hashes WHERE prefix = ? AND number = ?", number, verdict);
}

/* A fault of the service has only the task that its record named. */
static int64_t problem_of(Connection *connection, int64_t number, const json_t *verdict) {
    const char *name = json_get_string(verdict, "problem", json_get_string(verdict, "task", NULL));
    sqlite3_stmt *row =
        sql_rows(connection, "SELECT iif(?2, pinned, posed) FROM record_labels WHERE number = ?1",
                 sql_integer(number), sql_integer(name != NULL));
    if (!sql_next(connection, row))
        return 0;
    const SqlValue *values = SQL_VALUES(sql_string(name), sql_string(sql_column_string(row, 0)));
    int64_t key =
        sql_number_with(connection, "SELECT problem FROM problems WHERE name IS ? AND variant = ?", values);
    return key ? key
               : sql_number_with(connection,
                                 "INSERT INTO problems (name, variant) VALUES (?, ?) RETURNING problem",
                                 values);
}

void facts_set(Connection *connection, int64_t number, int64_t result, const json_t *verdict) {
    const json_t *benchmark = json_object_get(verdict, "benchmark");
    if (!json_get_bool(benchmark, "rankable", true) || !json_get_bool(verdict, "correct", false))
        benchmark = NULL;
    sql_run(connection,
            "UPDATE candidates SET outcome = ?, problem = ?, score = ?, reward = ?, replaced_share = ?, "
            "speedup = ?, median_ms = ?, result = ? WHERE number = ?",
            sql_integer(outcome_of(connection, verdict)), sql_key(problem_of(connection, number, verdict)),
            sql_real(json_get_double(json_object_get(verdict, "scores"), "total", NAN)),
            sql_real(json_get_double(verdict, "reward", NAN)),
            sql_real(json_get_double(verdict, "replaced_share", NAN)),
            sql_real(json_get_double(benchmark, "speedup", NAN)),
            sql_real(json_get_double(benchmark, "median_ms", NAN)), sql_integer(result), sql_integer(number));
    run_for_each_hash(connection, "INSERT OR IGNORE INTO hashes VALUES (?, ?)", number, verdict);
}
