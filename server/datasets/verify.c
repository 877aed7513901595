#include "server/datasets/verify.h"

#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "server/datasets/bundle.h"

enum {
    MOST_MANIFEST_BYTES = 1 << 20,
    MOST_LISTED_FAULTS = 1000
};

static bool verify_file(Text folder, const json_t *listed, Error *fault) {
    SCOPED_ARENA(arena);
    const char *name = json_get_string(listed, "name", "");
    if (strchr(name, '/'))
        return error_set(fault, "\"%s\" is not beside its manifest", name);
    const char *path = arena_format(&arena, "%.*s%s", TEXT_ARGS(folder), name);
    json_auto_t *found = bundle_measure(path, fault);
    if (found == NULL)
        return false;
    return text_equals(json_get_text(found, "sha256"), json_get_text(listed, "sha256")) ||
           error_set(fault, "%s does not match its SHA-256", path);
}

bool verify_manifest(const char *path, json_t *faults, int64_t *file_count, Error *error) {
    SCOPED_ARENA(arena);
    Text text;
    if (!file_read(&arena, path, MOST_MANIFEST_BYTES, &text, error))
        return false;
    json_auto_t *manifest = json_parse(text, &(Error){0});
    const json_t *files = json_object_get(manifest, "files");
    if (!text_is(json_get_text(manifest, "format"), MANIFEST_FORMAT) || json_array_size(files) == 0)
        return error_set(error, "%s is not the manifest of an export", path);
    Text folder = {path, (size_t)(basename(path) - path)};
    for (size_t i = 0; i < json_array_size(files); i++) {
        Error fault;
        if (!verify_file(folder, json_array_get(files, i), &fault))
            json_array_append_new(faults, json_from_string(fault.message));
    }
    *file_count += (int64_t)json_array_size(files);
    return true;
}

typedef struct {
    json_t *faults;
    json_int_t candidates, hashes, unchecked, fault_count;
} Verification;

static void add_fault(Verification *verification, const char *subject, const char *part, const char *fault) {
    SCOPED_BUFFER(sentence);
    buffer_format(&sentence, "%s: %s%s", subject, part, fault);
    if (verification->fault_count++ < MOST_LISTED_FAULTS)
        json_array_append_new(verification->faults, json_from_text(buffer_text(&sentence)));
}

static void verify_text(Verification *verification, const char *id, const char *part, Text text,
                        const char *hex) {
    if (hex == NULL && text.size == 0)
        return;
    verification->hashes++;
    if (hex == NULL || strcmp(sha256_of(text).hex, hex) != 0)
        add_fault(verification, id, part, " does not match its SHA-256");
}

/* The hashes are of the bytes as received. Where those were not UTF-8, the record has U+FFFD instead. */
static void verify_record(Verification *verification, sqlite3_stmt *row) {
    static const char *const fields[] = {"prompt", "response"};
    json_auto_t *record = json_parse(sql_column_text(row, 1), &(Error){0});
    for (int i = 0; i < (int)COUNT_OF(fields); i++) {
        Text text = json_get_text(record, fields[i]);
        const char *hex = sql_column_string(row, 3 + i);
        bool was_cleaned = sql_column_text(row, 2).size > 0 && text_find(text, 0, "\uFFFD") < text.size;
        if (was_cleaned && !text_is(text_of(hex), sha256_of(text).hex))
            verification->unchecked++;
        else
            verify_text(verification, sql_column_string(row, 0), fields[i], text, hex);
    }
}

static void verify_result(Verification *verification, sqlite3_stmt *row) {
    const char *id = sql_column_string(row, 0);
    json_auto_t *hashes = json_parse(sql_column_text(row, 8), &(Error){0});
    if (!text_equals(json_get_text(hashes, "prompt"), sql_column_text(row, 3)) ||
        !text_equals(json_get_text(hashes, "response"), sql_column_text(row, 4)))
        add_fault(verification, id, "its result", " is not about its record");
    verify_text(verification, id, "source", sql_column_text(row, 5), json_get_string(hashes, "source", NULL));
    verify_text(verification, id, "ptx", sql_column_text(row, 6), json_get_string(hashes, "ptx", NULL));
}

static bool verify_candidate(Verification *verification, Store *store, int64_t number, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows =
        sql_rows_with(connection, dataset_sql("hashed_parts.sql"), SQL_VALUES(sql_integer(number)));
    bool has_record = false;
    for (; sql_next(connection, rows); has_record = true) {
        if (!has_record)
            verify_record(verification, rows);
        if (sqlite3_column_int(rows, 7))
            verify_result(verification, rows);
    }
    if (!has_record)
        add_fault(verification, "a candidate", "its record", " is missing");
    verification->candidates++;
    return store_end(store, connection, error);
}

static bool verify_pages(Verification *verification, Store *store, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = sql_rows(connection, "PRAGMA quick_check");
    while (sql_next(connection, rows))
        if (!text_is(sql_column_text(rows, 0), "ok"))
            add_fault(verification, "the database", "", sql_column_string(rows, 0));
    return store_end(store, connection, error);
}

json_t *verify_store(Store *store, const Filter *filter, Progress progress, Error *error) {
    json_auto_t *faults = json_array();
    Verification verification = {.faults = faults};
    Selection selection = {.store = store, .filter = filter};
    int64_t total;
    if (!verify_pages(&verification, store, error) || !store_count(store, filter, &total, error))
        return NULL;
    for (int64_t number; selection_next(&selection, &number, error);) {
        progress_report(progress, verification.candidates, total);
        if (!verify_candidate(&verification, store, number, error))
            return NULL;
    }
    if (selection.failed)
        return NULL;
    return json_pack("{sI sI sI sI sO}", "candidates", verification.candidates, "hashes", verification.hashes,
                     "unchecked", verification.unchecked, "fault_count", verification.fault_count, "faults",
                     faults);
}
