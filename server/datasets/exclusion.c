#include "server/datasets/exclusion.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "server/store/facts.h"
#include "validator/source/reading.h"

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

/* KernelBench's rows call their problem `name`. */
static void add_problem(Exclusion *exclusion, Catalogue *catalogue, const json_t *fields) {
    static const char *const namers[] = {"task", "problem_name", "name"};
    Text name = {0};
    for (size_t i = 0; i < COUNT_OF(namers) && name.size == 0; i++) {
        const json_t *value = json_object_get(fields, namers[i]);
        name = text_of(json_get_string(value, "name", json_string_value(value)));
    }
    name.size -= text_ends_with(name, ".py") ? strlen(".py") : 0;
    if (name.size > 0) {
        const char *given = arena_string(exclusion->arena, name);
        const Task *task = catalogue_find(catalogue, given);
        add_value(exclusion, sql_string(task ? task->name : given));
    }
    add_text(exclusion, json_get_text(fields, "prompt"));
    add_hash(exclusion, json_get_string(json_object_get(fields, "sha256"), "prompt", NULL));
}

static void add_code(Exclusion *exclusion, Catalogue *catalogue, const json_t *fields) {
    const json_t *hashes = json_object_get(fields, "sha256");
    add_hash(exclusion, json_get_string(hashes, "response", NULL));
    add_hash(exclusion, json_get_string(hashes, "normalised_source", NULL));
    ReadingRequest request = {.prompt = text_of(""),
                              .response = json_get_text(fields, "response"),
                              .catalogue = catalogue,
                              .target = target_at(0)};
    if (request.response.size == 0)
        return;
    SCOPED_ARENA(arena);
    Reading reading = read_response(&arena, &request, &(Findings){.arena = &arena});
    add_text(exclusion, request.response);
    add_hash(exclusion, reading.normalised.hex);
}

static bool add_entry(Exclusion *exclusion, Catalogue *catalogue, const Entry *entry, Error *error) {
    size_t before = exclusion->count;
    for (size_t i = 0; i < entry->record_count; i++) {
        if (exclusion->by_problem)
            add_problem(exclusion, catalogue, entry->records[i].fields);
        if (exclusion->by_code)
            add_code(exclusion, catalogue, entry->records[i].fields);
    }
    const char *cause = entry->record_count ? "it has nothing to exclude by" : entry->problem.message;
    return exclusion->count > before ||
           error_set(error, "%s, line %" PRId64 ": %s", entry->file ? entry->file : "the evaluation set",
                     entry->line, cause);
}

bool exclusion_read(Exclusion *exclusion, RecordReader *reader, Catalogue *catalogue, Error *error) {
    bool is_read = true;
    for (Entry entry = {0}; is_read && reader_next(reader, &entry); entry_free(&entry))
        is_read = add_entry(exclusion, catalogue, &entry, error);
    return is_read && (exclusion->count > 0 || error_set(error, "the evaluation set is empty"));
}

void exclusion_apply(const Exclusion *exclusion, Roster *roster) {
    Connection *scratch = &roster->scratch;
    for (size_t i = 0; i < exclusion->count; i++)
        sql_run(scratch, "INSERT OR IGNORE INTO unwanted VALUES (?)", exclusion->values[i]);
    sql_run(scratch, "CREATE INDEX entries_by_parent ON entries (parent) WHERE parent IS NOT NULL");
    sql_run_with(scratch, dataset_sql("drop_unwanted.sql"), SQL_VALUES());
}
