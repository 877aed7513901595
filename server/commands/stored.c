#include "server/commands/stored.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/commands/printer.h"

const Option stored_format_options[] = {
    {"format", OPTION_CHOICE, "auto|table|jsonl", "auto", .help = "auto is a table for a terminal"},
    {0},
};

static void draw_bar(void *context, int64_t done, int64_t total) {
    Printer *printer = context;
    if (done == 0)
        printer->started_ms = clock_ms();
    printer_progress(printer, done, total);
}

void stored_end_progress(const Stored *stored) {
    printer_erase_bar(stored->progress.context);
}

int stored_run(const Arguments *arguments, StoredAction *action, void *context, Error *error) {
    Printer printer = printer_start(argument_string(arguments, "format"));
    Stored stored = {.arguments = arguments,
                     .progress = {draw_bar, &printer},
                     .is_table = printer.is_table,
                     .context = context};
    if (!settings_filter(arguments, &stored.filter, error))
        return EXIT_USAGE;
    stored.store = store_open(argument_string(arguments, "db"), STORE_READ, error);
    bool succeeded =
        stored.store && action(&stored, error) &&
        ((fflush(stdout) == 0 && !ferror(stdout)) || error_set(error, "cannot write the output"));
    stored_end_progress(&stored);
    store_close(stored.store);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

void stored_print_json(const json_t *value) {
    SCOPED_BUFFER(line);
    json_append(&line, value);
    puts(line.data);
}
