/* `kassay verify`: exports against their manifests, and GET /v1/verify. */
#include "server/datasets/verify.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/commands/printer.h"
#include "server/commands/stored.h"

static void print_faults(const json_t *faults) {
    for (size_t i = 0; i < json_array_size(faults); i++) {
        Text fault = text_of(json_string_value(json_array_get(faults, i)));
        printer_put_safely(stdout, fault, (int)fault.size + 1);
        putchar('\n');
    }
}

static bool check_store(Stored *stored, Error *error) {
    json_auto_t *report = verify_store(stored->store, &stored->filter, stored->progress, error);
    if (report == NULL)
        return false;
    stored_end_progress(stored);
    print_faults(json_object_get(report, "faults"));
    int64_t fault_count = json_get_integer(report, "fault_count", 0);
    printf("%" PRId64 " hashes of %" PRId64 " candidates checked, %" PRId64 " faults\n",
           json_get_integer(report, "hashes", 0), json_get_integer(report, "candidates", 0), fault_count);
    if (json_get_integer(report, "unchecked", 0) > 0)
        printf("%" PRId64 " texts could not be checked, since they were not UTF-8 as received\n",
               json_get_integer(report, "unchecked", 0));
    return fault_count == 0 || error_set(error, "the database is not as it was written");
}

static bool check_manifests(const Arguments *arguments, Error *error) {
    json_auto_t *faults = json_array();
    int64_t file_count = 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        if (!verify_manifest(arguments->operands[i], faults, &file_count, error))
            return false;
    print_faults(faults);
    printf("%" PRId64 " files checked, %zu faults\n", file_count, json_array_size(faults));
    return json_array_size(faults) == 0 || error_set(error, "the export is not as it was written");
}

static int run(const Arguments *arguments, Error *error) {
    bool has_database = argument_string(arguments, "db") != NULL;
    if (arguments->operand_count == 0 && !has_database) {
        error_format(error, "give a manifest, or --db");
        return EXIT_USAGE;
    }
    if (arguments->operand_count > 0 && !check_manifests(arguments, error))
        return EXIT_FAILURE;
    return has_database ? stored_run(arguments, check_store, NULL, error) : EXIT_SUCCESS;
}

static const Option options[] = {
    {"db", OPTION_STRING, "PATH", .help = "Check this database"},
    {0},
};

const Command verify_command = {
    .name = "verify",
    .summary = "Check exports and databases against their SHA-256s",
    .operands = "[MANIFEST...]",
    .examples = "kassay verify sft.jsonl.manifest.json\n"
                "kassay verify --db results.db\n",
    .options = {options, filter_options},
    .run = run,
};
