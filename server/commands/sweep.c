/* `kassay sweep`: the sweeps of a database, and Kernel Tuner's caches in and out. */
#include <stdlib.h>
#include <string.h>

#include "server/commands/commands.h"
#include "server/commands/reporting.h"
#include "server/commands/settings.h"
#include "server/records/input.h"
#include "server/tuning/cache.h"

static CacheLabels labels_of(const Arguments *arguments) {
    return (CacheLabels){argument_string(arguments, "task"), argument_string(arguments, "sizes"),
                         argument_string(arguments, "device")};
}

static TuningStatus list(const Arguments *arguments, Store *store, Error *error) {
    SCOPED_BUFFER(report);
    return standings_write_list(store, reporting_format(arguments, REPORT_JSON), &report, error) &&
                   reporting_put(arguments, buffer_text(&report), error)
               ? TUNING_OK
               : TUNING_FAULT;
}

static TuningStatus show(const Arguments *arguments, Store *store, Error *error) {
    json_auto_t *standings = NULL;
    return reporting_put_standings(arguments, store, arguments->operands[1], &standings, error);
}

static TuningStatus import_cache(const Arguments *arguments, Store *store, Error *error) {
    Text cache;
    if (!input_read_file(arguments->arena, arguments->operands[2], CACHE_FILE_MOST_BYTES, &cache, error))
        return TUNING_INVALID;
    TuningStatus status = cache_import(store, arguments->operands[1], cache, CACHE_FILE_MOST_VALUES,
                                       labels_of(arguments), error);
    if (status != TUNING_OK)
        return status;
    return store_flush(store, error) ? show(arguments, store, error) : TUNING_FAULT;
}

static TuningStatus export_cache(const Arguments *arguments, Store *store, Error *error) {
    SCOPED_BUFFER(cache);
    TuningStatus status = cache_export(store, arguments->operands[1], labels_of(arguments), &cache, error);
    return status != TUNING_OK || reporting_put(arguments, buffer_text(&cache), error) ? status
                                                                                       : TUNING_FAULT;
}

static int run(const Arguments *arguments, Error *error) {
    static const struct {
        const char *name;
        size_t operand_count;
        StoreAccess access;
        TuningStatus (*run)(const Arguments *arguments, Store *store, Error *error);
    } actions[] = {
        {"list", 1, STORE_READ, list},
        {"show", 2, STORE_READ, show},
        {"import", 3, STORE_CREATE, import_cache},
        {"export", 2, STORE_READ, export_cache},
    };
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        if (arguments->operand_count != actions[i].operand_count ||
            strcmp(arguments->operands[0], actions[i].name) != 0)
            continue;
        Store *store = store_open(argument_string(arguments, "db"), actions[i].access, error);
        TuningStatus status = store ? actions[i].run(arguments, store, error) : TUNING_FAULT;
        store_close(store);
        return reporting_exit_status(status);
    }
    error_format(error, "give one of: %s", sweep_command.operands);
    return EXIT_USAGE;
}

static const Option options[] = {
    {"sizes", OPTION_STRING, "m=M,n=N", .help = "export: which sizes; import: in place of the cache's own"},
    {"device", OPTION_STRING, "NAME", .help = "Likewise the device"},
    {"task", OPTION_STRING, "NAME", .help = "import: in place of the cache's kernel_name"},
    {0},
};

const Command sweep_command = {
    .name = "sweep",
    .summary = "List and show tuning sweeps, and import or export Kernel Tuner caches",
    .operands = "list | show NAME | import NAME FILE | export NAME",
    .examples = "kassay sweep show first --db tuning.db --top 10 --format latex\n"
                "kassay sweep export first --db tuning.db --sizes m=512,n=512,k=512 --out cache.json\n"
                "kassay sweep import theirs cache.json --db tuning.db --task matmul\n",
    .options = {options, standings_options, report_options, database_settings},
    .run = run,
};
