/* `kassay tune`: runs or resumes a sweep with no server, and reports how it stands. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/printer.h"
#include "server/commands/reporting.h"
#include "server/commands/settings.h"
#include "server/tuning/sweep.h"

enum {
    REDRAW_MS = 200
};

/* Puts --space and --sizes into the record's `tune`. */
static bool apply_options(const Arguments *arguments, json_t *record, Error *error) {
    const char *path = argument_string(arguments, "space");
    Text text;
    if (path && !(input_read_file(arguments->arena, path, RECORD_MOST_BYTES, &text, error) &&
                  json_object_set_new(record, "tune", json_parse(text, error)) == 0))
        return error_prefix(error, "--space");
    json_auto_t *sizes = json_array();
    for (const char *given; (given = argument_at(arguments, "sizes", json_array_size(sizes)));)
        if (json_array_append_new(sizes, sizes_parse(given, error)) != 0)
            return false;
    if (json_array_size(sizes) > 0)
        json_object_set(json_object_get(record, "tune"), "sizes", sizes);
    return json_object_get(record, "tune") ||
           error_set(error, "the record has no `tune`; give it one, or name a file of one with --space");
}

static bool await_sweep(Service *service, const char *name, Error *error) {
    Printer printer = printer_start("jsonl");
    int64_t last, pending, total = 0;
    while (archive_pending(service->store, name, &last, &pending, error)) {
        if (pending == 0)
            return printer_finish(&printer, error);
        total = total ? total : pending;
        printer_progress(&printer, total - pending, total);
        queue_wait(service->queue, last, clock_ms() + REDRAW_MS);
    }
    return false;
}

static int tune(const Arguments *arguments, Service *service, RecordReader *reader, Error *error) {
    json_auto_t *record = sweep_read_record(service, reader, error), *standings = NULL;
    if (record == NULL || !apply_options(arguments, record, error))
        return EXIT_USAGE;
    SweepOrder order = {
        .record = record,
        .name = argument_string(arguments, "name"),
        .sampling = {argument_integer(arguments, "budget"), (uint64_t)argument_integer(arguments, "seed")},
    };
    sweep_name(arguments->arena, &order);
    TuningStatus status = sweep_start(service, &order, &(Id){0}, error);
    if (status == TUNING_OK)
        status = await_sweep(service, order.name, error)
                     ? reporting_put_standings(arguments, service->store, order.name, &standings, error)
                     : TUNING_FAULT;
    int64_t lost = json_get_integer(standings, "error", 0);
    if (status != TUNING_OK || lost == 0)
        return reporting_exit_status(status);
    error_format(error, "%" PRId64 " got no verdict for a fault of the service; run this again to retry them",
                 lost);
    return EXIT_FAILURE;
}

static int run(const Arguments *arguments, Error *error) {
    Shaping shaping;
    RecordReader *reader =
        settings_shaping(arguments, &shaping, error)
            ? reader_of_paths(arguments->operands, arguments->operand_count, &shaping, error)
            : NULL;
    ServiceOptions options = {
        .database = argument_string(arguments, "db"),
        .access = STORE_CREATE,
        .resumes = true,
        .validator = settings_validator_options(arguments),
    };
    Service *service = reader ? service_start(&options, error) : NULL;
    int status = service ? tune(arguments, service, reader, error) : reader ? EXIT_FAILURE : EXIT_USAGE;
    service_free(service);
    reader_free(reader);
    shaping_free(&shaping);
    return status;
}

static const Option options[] = {
    {"db", OPTION_STRING, "PATH", .help = "Keep the sweep in this database, so that it resumes"},
    {"name", OPTION_STRING, "NAME", .help = "The sweep's name; by default the task and a hash of the record"},
    {"space", OPTION_STRING, "FILE", .help = "A JSON file to take the record's `tune` from"},
    {"sizes", OPTION_STRING, "m=M,n=N",
     .help = "A size to tune for, in place of those in `tune`; repeatable"},
    {"budget", OPTION_INTEGER, "N", .help = "Try only this many configurations, drawn at random"},
    {"seed", OPTION_INTEGER, "N", "0", .help = "Of that draw"},
    {0},
};

const Command tune_command = {
    .name = "tune",
    .summary = "Check and time each configuration of a kernel's macros, and rank them",
    .operands = "[FILE]",
    .examples = "kassay tune --task matmul --space gemm.json gemm.cu\n"
                "kassay tune --db tuning.db --name first --budget 40 --sizes m=512,n=512,k=512 record.json\n",
    .options = {options, standings_options, report_options, record_options, validator_settings},
    .run = run,
};
