#include "server/datasets/export.h"

#include <errno.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/datasets/choice.h"

enum {
    PART_BYTES = 64 << 10
};

struct Export {
    Store *store;
    Catalogue *catalogue;
    ExportOptions options;
    Progress progress;
    Roster roster;
    json_t *dropped;
    /* The file that is being read. */
    Writer writer;
    Buffer opening;
    sqlite3_stmt *picks; /* NULL at its end. */
    int64_t pick_count, taken_count, row_count;
};

static bool read_split(const ExportWords *words, Split *split, Error *error) {
    char *end;
    if (words->test_share) {
        split->test_share = strtod(words->test_share, &end);
        if (*end || !(split->test_share > 0 && split->test_share < 1))
            return error_set(error, "the test share \"%.40s\" is not between 0 and 1", words->test_share);
    } else if (words->seed || words->split_by) {
        return error_set(error, "there is no split without a test share");
    }
    if (words->seed) {
        errno = 0;
        split->seed = strtoll(words->seed, &end, 10);
        if (errno || *end || end == words->seed)
            return error_set(error, "seed: \"%.40s\" is not a whole number", words->seed);
    }
    return true;
}

bool export_read_options(const ExportWords *words, ExportOptions *options, Error *error) {
    *options = (ExportOptions){.kind = dataset_kind(words->as ? words->as : "results")};
    if (options->kind == NULL)
        return error_set(error, "as: give one of " DATASET_KINDS);
    int format = FILE_JSONL, keep = options->kind->keeps_all, dedupe = DEDUPE_NONE;
    int exclude_by = 0, split_by = 0;
    if (!choice_read("format", words->format, EXPORT_FORMATS, &format, error) ||
        !choice_read("keep", words->keep, "successful|all", &keep, error) ||
        !choice_read("dedupe", words->dedupe, "none|exact|normalised", &dedupe, error) ||
        !choice_read("exclude_by", words->exclude_by, "both|problem|code", &exclude_by, error) ||
        !choice_read("split_by", words->split_by, "source|problem", &split_by, error))
        return false;
    options->format = (FileFormat)format;
    options->keeps_all = keep;
    options->dedupe = (Dedupe)dedupe;
    options->exclusion = (Exclusion){.by_problem = exclude_by != 2, .by_code = exclude_by != 1};
    options->split.is_by_problem = split_by;
    return read_split(words, &options->split, error);
}

const char *export_format_name(FileFormat format) {
    return (const char *[]){"jsonl", "csv", "parquet"}[format];
}

json_t *export_options_json(const ExportOptions *options) {
    json_t *object =
        json_pack("{ss ss ss ss}", "as", options->kind->name, "format", export_format_name(options->format),
                  "keep", options->keeps_all ? "all" : "successful", "dedupe",
                  (const char *[]){"none", "exact", "normalised"}[options->dedupe]);
    const Exclusion *exclusion = &options->exclusion;
    const char *exclude_by = !exclusion->by_code ? "problem" : !exclusion->by_problem ? "code" : "both";
    if (exclusion->count > 0)
        json_object_set_new(object, "exclude_by", json_string(exclude_by));
    const Split *split = &options->split;
    if (split->test_share > 0)
        json_object_update_new(object, json_pack("{sf ss sI}", "test_share", split->test_share, "split_by",
                                                 split->is_by_problem ? "problem" : "source", "seed",
                                                 (json_int_t)split->seed));
    return object;
}

static void pick_rows(Roster *roster, const ExportOptions *options) {
    Connection *scratch = &roster->scratch;
    Pairing pairing = options->kind->pairing;
    if (!options->keeps_all)
        sql_script(scratch, dataset_sql("drop_unsuccessful.sql"));
    if (pairing == PAIRING_REPAIR)
        sql_run_with(scratch, dataset_sql("drop_non_repairs.sql"),
                     SQL_VALUES(sql_integer(!options->keeps_all)));
    if (options->dedupe != DEDUPE_NONE) {
        roster_rank_duplicates(roster, options->dedupe == DEDUPE_NORMALISED, pairing == PAIRING_REPAIR);
        sql_run(scratch, "UPDATE entries SET dropped = 'duplicate' "
                         "WHERE number IN (SELECT number FROM places WHERE place > 1)");
    }
    if (options->split.test_share > 0)
        split_assign(roster, &options->split);
    if (pairing == PAIRING_PREFERENCE)
        sql_run_with(scratch, dataset_sql("pick_preferences.sql"), SQL_VALUES());
    else
        sql_run(scratch,
                "INSERT INTO picks SELECT number, iif(?, parent, NULL), NULL, is_test FROM entries "
                "WHERE dropped IS NULL ORDER BY number",
                sql_integer(pairing == PAIRING_REPAIR));
}

static bool plan(Export *dataset, const Filter *filter, Error *error) {
    const ExportOptions *options = &dataset->options;
    bool follows_links = options->exclusion.count > 0 || options->split.test_share > 0;
    RosterNeeds needs = {
        .needs_sources =
            follows_links || options->dedupe != DEDUPE_NONE || options->kind->pairing == PAIRING_PREFERENCE,
        .needs_whole_responses = options->kind != dataset_kind("results"),
        .needs_relatives = follows_links || options->kind->pairing == PAIRING_REPAIR,
    };
    if (!roster_open(&dataset->roster, dataset->store, filter, needs, dataset->progress, error))
        return false;
    if (options->exclusion.count > 0 &&
        !exclusion_apply(&options->exclusion, dataset->store, &dataset->roster, error))
        return false;
    pick_rows(&dataset->roster, options);
    dataset->dropped = roster_dropped(&dataset->roster);
    return roster_check(&dataset->roster, error);
}

Export *export_new(Store *store, Catalogue *catalogue, const Filter *filter, const ExportOptions *options,
                   Progress progress, Error *error) {
    Export *dataset = memory_new(1, sizeof *dataset);
    *dataset = (Export){.store = store, .catalogue = catalogue, .options = *options, .progress = progress};
    if (plan(dataset, filter, error))
        return dataset;
    export_free(dataset);
    return NULL;
}

void export_free(Export *dataset) {
    if (dataset == NULL)
        return;
    writer_free(&dataset->writer);
    buffer_free(&dataset->opening);
    roster_close(&dataset->roster);
    json_decref(dataset->dropped);
    free(dataset);
}

bool export_start(Export *dataset, bool is_test, Error *error) {
    Connection *scratch = &dataset->roster.scratch;
    SqlValue side = sql_integer(is_test);
    dataset->taken_count = dataset->row_count = 0;
    dataset->pick_count = sql_number(scratch, "SELECT count(*) FROM picks WHERE is_test = ?", side);
    dataset->picks =
        sql_rows(scratch, "SELECT number, other, reason FROM picks WHERE is_test = ? ORDER BY rowid", side);
    writer_free(&dataset->writer);
    return roster_check(&dataset->roster, error) &&
           writer_start(&dataset->writer, dataset->options.format, dataset->options.kind->columns,
                        &dataset->opening, error);
}

static bool fill_row(Export *dataset, Row *row, Error *error) {
    const ExportOptions *options = &dataset->options;
    if (!submission_load(&row->own, dataset->store, sqlite3_column_int64(dataset->picks, 0), error) ||
        !submission_load(&row->other, dataset->store, sqlite3_column_int64(dataset->picks, 1), error))
        return false;
    /* A rerun may have changed the verdict since the rows were picked. */
    bool must_be_correct = !options->keeps_all || options->kind->pairing == PAIRING_PREFERENCE;
    if (must_be_correct && !json_get_bool(row->own.facts, "correct", false)) {
        row->dropped = "unsuccessful";
        return true;
    }
    row->values = json_copy(row->own.facts);
    return options->kind->fill(row, error);
}

static bool add_row(Export *dataset, Buffer *out, Error *error) {
    SCOPED_ARENA(arena);
    Row row = {.sources = {dataset->store, dataset->catalogue, &arena},
               .reason = sql_column_string(dataset->picks, 2)};
    bool is_added = fill_row(dataset, &row, error) &&
                    (row.dropped || writer_add(&dataset->writer, row.values, out, error));
    if (row.dropped)
        json_object_set_new(dataset->dropped, row.dropped,
                            json_integer(json_get_integer(dataset->dropped, row.dropped, 0) + 1));
    dataset->row_count += row.dropped == NULL;
    submission_free(&row.own);
    submission_free(&row.other);
    json_decref(row.values);
    return is_added;
}

bool export_read(Export *dataset, Buffer *out, Error *error) {
    buffer_append(out, buffer_text(&dataset->opening));
    buffer_truncate(&dataset->opening, 0);
    while (dataset->picks && out->size < PART_BYTES) {
        progress_report(dataset->progress, dataset->taken_count++, dataset->pick_count);
        if (!sql_next(&dataset->roster.scratch, dataset->picks)) {
            dataset->picks = NULL;
            return roster_check(&dataset->roster, error) && writer_finish(&dataset->writer, out, error);
        }
        if (!add_row(dataset, out, error))
            return false;
    }
    return true;
}

int64_t export_row_count(const Export *dataset) {
    return dataset->row_count;
}

json_t *export_dropped(Export *dataset) {
    return json_copy(dataset->dropped);
}
