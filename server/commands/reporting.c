#include "server/commands/reporting.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/output.h"

const Option report_options[] = {
    {"format", OPTION_CHOICE, REPORT_FORMATS, .help = "By default it follows from where the report goes"},
    {"out", OPTION_STRING, "FILE", .help = "Write to this file in place of standard output"},
    {0},
};

const Option standings_options[] = {
    {"top", OPTION_INTEGER, "K", "5", .help = "Configurations to rank for each size and device; 0 is all"},
    {0},
};

ReportFormat reporting_format(const Arguments *arguments, ReportFormat fallback) {
    static const char *const endings[] = {[REPORT_TABLE] = ".txt",
                                          [REPORT_MARKDOWN] = ".md",
                                          [REPORT_LATEX] = ".tex",
                                          [REPORT_CSV] = ".csv",
                                          [REPORT_JSON] = ".json"};
    const char *name = argument_string(arguments, "format"), *path = argument_string(arguments, "out");
    ReportFormat format;
    if (name && report_format_read(name, &format, &(Error){0}))
        return format;
    for (format = 0; format < COUNT_OF(endings); format++)
        if (text_ends_with(text_of(path), endings[format]))
            return format;
    return path == NULL && isatty(STDOUT_FILENO) ? REPORT_TABLE : fallback;
}

const char **reporting_inputs(const Arguments *arguments) {
    static const char *const read_options[] = {"db",        "config",           "exclude",  "space",
                                               "policy",    "task-map",         "queue-ca", "queue-cert",
                                               "queue-key", "queue-credentials"};
    const char **inputs = NULL, *input;
    size_t count = 0;
    for (size_t i = 0; i < arguments->operand_count; i++)
        *ARENA_PUSH(arguments->arena, inputs, count) = arguments->operands[i];
    for (size_t option = 0; option < COUNT_OF(read_options); option++)
        for (size_t i = 0; (input = argument_at(arguments, read_options[option], i)); i++)
            *ARENA_PUSH(arguments->arena, inputs, count) = input;
    *ARENA_PUSH(arguments->arena, inputs, count) = NULL;
    return inputs;
}

bool reporting_put(const Arguments *arguments, Text report, Error *error) {
    const char *path = argument_string(arguments, "out");
    if (path == NULL)
        return file_write_descriptor(STDOUT_FILENO, report, error);
    for (const char **input = reporting_inputs(arguments); *input; input++)
        if (!output_spares(path, *input, error))
            return false;
    return output_write(path, report, error);
}

TuningStatus reporting_put_standings(const Arguments *arguments, Store *store, const char *name,
                                     json_t **standings, Error *error) {
    TuningStatus status =
        standings_of(store, name, (size_t)argument_integer(arguments, "top"), standings, error);
    if (status != TUNING_OK)
        return status;
    SCOPED_BUFFER(report);
    standings_write(*standings, reporting_format(arguments, REPORT_JSON), &report);
    return reporting_put(arguments, buffer_text(&report), error) ? TUNING_OK : TUNING_FAULT;
}

int reporting_exit_status(TuningStatus status) {
    return status == TUNING_OK ? EXIT_SUCCESS : status == TUNING_FAULT ? EXIT_FAILURE : EXIT_USAGE;
}
