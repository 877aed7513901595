/* `kassay export`: GET /v1/export, into files with a card and a manifest. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/commands/reporting.h"
#include "server/commands/stored.h"
#include "server/datasets/bundle.h"
#include "server/datasets/choice.h"
#include "server/store/intake.h"

/* For the prompts of the records that have none. */
static Catalogue *open_catalogue(const Stored *stored, Error *error) {
    json_auto_t *posted = store_tasks(stored->store, error);
    Catalogue *catalogue = posted ? catalogue_new(argument_string(stored->arguments, "tasks"), error) : NULL;
    for (size_t i = 0; catalogue && i < json_array_size(posted); i++)
        catalogue_add(catalogue, json_array_get(posted, i), &(Error){0});
    return catalogue;
}

/* An evaluation set goes by its file's name alone, since a card is made to be published. */
static json_t *describe_selection(const Arguments *arguments) {
    json_t *where = json_array(), *excluded = json_array();
    const char *word;
    for (size_t i = 0; (word = argument_at(arguments, "where", i)); i++)
        json_array_append_new(where, json_from_string(word));
    for (size_t i = 0; (word = argument_at(arguments, "exclude", i)); i++)
        json_array_append_new(excluded, json_from_string(basename(word)));
    return json_pack("{so so}", "where", where, "exclude", excluded);
}

static void print_summary(const json_t *manifest) {
    const json_t *files = json_object_get(manifest, "files");
    for (size_t i = 0; json_object_get(json_array_get(files, i), "rows"); i++)
        printf("%s: %.0f rows\n", json_get_string(json_array_get(files, i), "name", ""),
               json_get_double(json_array_get(files, i), "rows", 0));
    const char *reason;
    json_t *count;
    json_object_foreach(json_object_get(manifest, "dropped"), reason, count) {
        printf("left out as %s: %.0f\n", reason, json_number_value(count));
    }
}

static bool read_excluded(const Stored *stored, Catalogue *catalogue, Exclusion *exclusion, Error *error) {
    const Arguments *arguments = stored->arguments;
    const char **paths = NULL;
    size_t count = 0;
    for (const char *path; (path = argument_at(arguments, "exclude", count));)
        *ARENA_PUSH(arguments->arena, paths, count) = path;
    if (count == 0)
        return true;
    Shaping shaping = {.is_response_optional = true};
    RecordReader *reader = reader_of_paths(paths, count, &shaping, error);
    exclusion->arena = arguments->arena;
    bool is_read = reader && exclusion_read(exclusion, reader, stored->store, catalogue, error);
    reader_free(reader);
    return is_read || error_prefix(error, "--exclude");
}

static bool write_dataset(Stored *stored, Error *error) {
    ExportOptions *options = stored->context;
    Catalogue *catalogue = open_catalogue(stored, error);
    if (catalogue == NULL)
        return false;
    Export *dataset = NULL;
    if (read_excluded(stored, catalogue, &options->exclusion, error))
        dataset = export_new(stored->store, catalogue, &stored->filter, options, stored->progress, error);
    json_auto_t *selection = describe_selection(stored->arguments);
    BundleRequest request = {argument_string(stored->arguments, "out"), reporting_inputs(stored->arguments),
                             selection};
    json_auto_t *manifest = dataset ? bundle_write(dataset, options, &request, error) : NULL;
    export_free(dataset);
    catalogue_free(catalogue);
    stored_end_progress(stored);
    print_summary(manifest);
    return manifest != NULL;
}

static bool read_options(const Arguments *arguments, ExportOptions *options, Error *error) {
    const char *ending = strrchr(basename(argument_string(arguments, "out")), '.');
    ExportWords words = {
        .as = argument_string(arguments, "as"),
        .format = ending ? ending + 1 : "",
        .keep = argument_string(arguments, "keep"),
        .dedupe = argument_string(arguments, "dedupe"),
        .exclude_by = argument_string(arguments, "exclude-by"),
        .test_share = argument_string(arguments, "test-share"),
        .split_by = argument_string(arguments, "split-by"),
        .seed = argument_string(arguments, "seed"),
    };
    if (!choice_read("", words.format, EXPORT_FORMATS, &(int){0}, error))
        return error_set(error, "--out must end in .jsonl, .csv or .parquet");
    return export_read_options(&words, options, error);
}

static int run(const Arguments *arguments, Error *error) {
    ExportOptions options;
    if (!read_options(arguments, &options, error))
        return EXIT_USAGE;
    return stored_run(arguments, write_dataset, &options, error);
}

static const Option export_options[] = {
    {"as", OPTION_CHOICE, DATASET_KINDS, .help = "The kind of dataset", .is_required = true},
    {"out", OPTION_STRING, "FILE", .help = "Ends in .jsonl, .csv or .parquet", .is_required = true},
    {"keep", OPTION_CHOICE, "all|successful",
     .help = "successful is the correct ones, and the default for sft, repair and ptx-pairs"},
    {"dedupe", OPTION_CHOICE, "none|exact|normalised", "none", .help = "Keep only the best of equal kernels"},
    {"exclude", OPTION_STRING, "FILE", .help = "Drop what matches this evaluation set; repeatable"},
    {"exclude-by", OPTION_CHOICE, "problem|code|both", "both",
     .help = "Its tasks and prompts, or its kernels"},
    {"test-share", OPTION_NUMBER, "SHARE",
     .help = "Write a train and a test file, with about this share in test"},
    {"split-by", OPTION_CHOICE, "source|problem", .help = "problem holds out whole tasks (default: source)"},
    {"seed", OPTION_INTEGER, "N", .help = "Another split (default: 0)"},
    {"tasks", OPTION_STRING, "DIR", .help = "A folder of your own tasks, for their prompts",
     .is_setting = true},
    {0},
};

const Command export_command = {
    .name = "export",
    .summary = "Write a dataset of stored results, with a card and a manifest",
    .examples =
        "kassay export --db results.db --as sft --out sft.jsonl --where tier=gold --dedupe normalised\n"
        "kassay export --db results.db --as preference --out pairs.parquet --test-share 0.1\n"
        "kassay export --db results.db --as repair --out repair.jsonl --exclude eval.jsonl\n",
    .options = {export_options, filter_options, database_settings},
    .run = run,
};
