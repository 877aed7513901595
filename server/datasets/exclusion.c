#include "server/datasets/exclusion.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "server/store/facts.h"
#include "validator/parsing/parsing.h"

typedef struct {
    Exclusion *exclusion;
    Store *store;
    Catalogue *catalogue;
    Table stored_names; /* Read when a name is first found to be no task's, since that takes every record. */
} SetReader;

static void add_value(Exclusion *exclusion, SqlValue value) {
    *ARENA_PUSH(exclusion->arena, exclusion->values, exclusion->count) = value;
}

static void add_hash(Exclusion *exclusion, const char *hex) {
    if (hex && *hex)
        add_value(exclusion, sql_integer(facts_hash_prefix(hex)));
}

static void add_text(Exclusion *exclusion, Text text) {
    Text trimmed = text_trim(text);
    if (trimmed.size > 0)
        add_hash(exclusion, sha256_of(text).hex);
    if (trimmed.size > 0 && trimmed.size < text.size)
        add_hash(exclusion, sha256_of(trimmed).hex);
}

static Text without_ending(Text name) {
    return text_ends_with(name, ".py") ? text_slice(name, 0, name.size - strlen(".py")) : name;
}

/* KernelBench's rows call their problem `name`. */
static Text name_of(const json_t *fields) {
    static const char *const namers[] = {"task", "problem_name", "name"};
    Text name = {0};
    for (size_t i = 0; i < COUNT_OF(namers) && name.size == 0; i++) {
        const json_t *value = json_object_get(fields, namers[i]);
        name = text_of(json_get_string(value, "name", json_string_value(value)));
    }
    return without_ending(name);
}

static bool read_stored_names(SetReader *reader, Error *error) {
    Arena *arena = reader->stored_names.arena = reader->exclusion->arena;
    Connection *connection = store_begin_read(reader->store);
    sqlite3_stmt *rows = sql_rows_with(connection, dataset_sql("known_names.sql"), SQL_VALUES());
    while (sql_next(connection, rows))
        table_add(&reader->stored_names, 0, arena_text(arena, without_ending(sql_column_text(rows, 0))));
    return store_end(reader->store, connection, error);
}

static bool check_name(SetReader *reader, Text name, Error *error) {
    if (reader->stored_names.arena == NULL && !read_stored_names(reader, error))
        return false;
    return table_find(&reader->stored_names, 0, name) ||
           error_set(
               error,
               "\"%.*s\" is neither a task nor the name of a stored problem, so it would exclude nothing",
               TEXT_ARGS(text_cut(name, 100)));
}

/* A `task` must be known. So must `problem_name` or `name`, when the line has nothing else to match. */
static bool add_name(SetReader *reader, const json_t *fields, bool has_more, Error *error) {
    Exclusion *exclusion = reader->exclusion;
    Text name = arena_text(exclusion->arena, name_of(fields));
    if (name.size == 0)
        return true;
    const Task *task = catalogue_find(reader->catalogue, name.data);
    add_value(exclusion, sql_string(task ? task->name : name.data));
    table_add(&exclusion->names, 0, name);
    const json_t *named_task = json_object_get(fields, "task");
    bool must_be_known = named_task ? json_is_string(named_task) : !has_more;
    return task || !must_be_known || check_name(reader, name, error);
}

static bool holds(Text text, const char *part) {
    return text_find(text, 0, part) < text.size;
}

static void add_reference(Exclusion *exclusion, Text python) {
    if (!holds(python, "def get_inputs") && !holds(python, "def ref_kernel"))
        return;
    add_text(exclusion, python);
    *ARENA_PUSH(exclusion->arena, exclusion->references, exclusion->reference_count) =
        arena_string(exclusion->arena, text_trim(python));
}

static bool add_problem(SetReader *reader, const json_t *fields, Error *error) {
    Exclusion *exclusion = reader->exclusion;
    size_t before = exclusion->count;
    add_text(exclusion, json_get_text(fields, "prompt"));
    add_hash(exclusion, json_get_string(json_object_get(fields, "sha256"), "prompt", NULL));
    /* KernelBench's rows have their problem as `code`, which is read as a response. */
    static const char *const holders[] = {"reference", "prompt", "response"};
    for (size_t i = 0; i < COUNT_OF(holders); i++)
        add_reference(exclusion, json_get_text(fields, holders[i]));
    Text problem = json_get_text(fields, "problem");
    if (text_starts_with(problem, "pytorch:"))
        add_value(exclusion, sql_text(arena_text(exclusion->arena, problem)));
    return add_name(reader, fields, exclusion->count > before, error);
}

static bool add_code(Exclusion *exclusion, const json_t *fields, Error *error) {
    const json_t *hashes = json_object_get(fields, "sha256");
    add_hash(exclusion, json_get_string(hashes, "response", NULL));
    add_hash(exclusion, json_get_string(hashes, "normalised_source", NULL));
    Text response = json_get_text(fields, "response");
    Sha256 normalised = {0};
    if (response.size > 0 && !parsing_normalised_hash(response, &normalised, error))
        return false;
    add_text(exclusion, response);
    add_hash(exclusion, normalised.hex);
    return true;
}

static bool add_entry(SetReader *reader, const Entry *entry, Error *error) {
    Exclusion *exclusion = reader->exclusion;
    size_t before = exclusion->count;
    for (size_t i = 0; i < entry->record_count; i++) {
        if (exclusion->by_problem && !add_problem(reader, entry->records[i].fields, error))
            return false;
        if (exclusion->by_code && !add_code(exclusion, entry->records[i].fields, error))
            return false;
    }
    return exclusion->count > before ||
           error_set(error, "%s",
                     entry->record_count ? "it has nothing to exclude by" : entry->problem.message);
}

bool exclusion_read(Exclusion *exclusion, RecordReader *reader, Store *store, Catalogue *catalogue,
                    Error *error) {
    exclusion->names.arena = exclusion->arena;
    SetReader set = {.exclusion = exclusion, .store = store, .catalogue = catalogue};
    bool is_read = true;
    for (Entry entry = {0}; is_read && reader_next(reader, &entry); entry_free(&entry))
        is_read = add_entry(&set, &entry, error) ||
                  error_prefix(error, "%s, line %" PRId64, entry.file ? entry.file : "the evaluation set",
                               entry.line);
    return is_read && (exclusion->count > 0 || error_set(error, "the evaluation set is empty"));
}

/* Either side may have its problem bare, or inside a prompt. */
static bool poses_reference(const Exclusion *exclusion, const json_t *record) {
    SCOPED_ARENA(arena);
    Text prompt = json_get_text(record, "prompt"), reference = json_get_text(record, "reference");
    const char *bare = arena_string(&arena, text_trim(reference));
    for (size_t i = 0; i < exclusion->reference_count; i++) {
        const char *unwanted = exclusion->references[i];
        if (holds(prompt, unwanted) || holds(reference, unwanted) ||
            (*bare && holds(text_of(unwanted), bare)))
            return true;
    }
    return false;
}

static bool asks_the_same(const json_t *record, const json_t *other) {
    return other && text_equals(json_get_text(record, "prompt"), json_get_text(other, "prompt")) &&
           text_equals(json_get_text(record, "reference"), json_get_text(other, "reference"));
}

static bool has_unwanted_name(const Exclusion *exclusion, const json_t *record) {
    return table_find(&exclusion->names, 0, without_ending(json_get_text(record, "problem_name"))) ||
           table_find(&exclusion->names, 0, without_ending(json_get_text(record, "name")));
}

/* Equal prompts come together, so that each is searched once. */
static bool match_records(const Exclusion *exclusion, Store *store, Connection *scratch, Error *error) {
    json_auto_t *previous = NULL;
    bool is_posed = false;
    sqlite3_stmt *rows = sql_rows(scratch, "SELECT number FROM entries ORDER BY problem, prompt");
    while (sql_next(scratch, rows)) {
        int64_t number = sqlite3_column_int64(rows, 0);
        json_t *record = store_part_json(store, number, PART_RECORD, error);
        if (record == NULL)
            return false;
        if (!asks_the_same(record, previous))
            is_posed = poses_reference(exclusion, record);
        if (is_posed || has_unwanted_name(exclusion, record))
            sql_run(scratch, "INSERT INTO unwanted_entries VALUES (?)", sql_integer(number));
        json_decref(previous);
        previous = record;
    }
    return true;
}

bool exclusion_apply(const Exclusion *exclusion, Store *store, Roster *roster, Error *error) {
    Connection *scratch = &roster->scratch;
    for (size_t i = 0; i < exclusion->count; i++)
        sql_run(scratch, "INSERT OR IGNORE INTO unwanted VALUES (?)", exclusion->values[i]);
    if (exclusion->names.count + exclusion->reference_count > 0 &&
        !match_records(exclusion, store, scratch, error))
        return false;
    sql_run(scratch, "CREATE INDEX entries_by_parent ON entries (parent) WHERE parent IS NOT NULL");
    sql_run_with(scratch, dataset_sql("drop_unwanted.sql"), SQL_VALUES());
    return true;
}
