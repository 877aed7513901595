/* `kassay rerun`: validates stored records again, and keeps their earlier results. */
#include <stdlib.h>

#include "server/commands/commands.h"
#include "server/commands/follow.h"
#include "server/commands/settings.h"

static bool rerun(Service *service, const Filter *filter, const char *format, Error *error) {
    int64_t *numbers;
    size_t count;
    if (!queue_rerun(service->queue, filter, filter->arena, &numbers, &count, error))
        return false;
    Printer printer = printer_start(format);
    for (size_t i = 0; i < count; i++)
        if (!follow_result(service, &printer, numbers[i], error))
            return false;
    return printer_finish(&printer, error);
}

static int run(const Arguments *arguments, Error *error) {
    Filter filter;
    if (!settings_filter(arguments, &filter, error))
        return EXIT_USAGE;
    ServiceOptions options = {
        .database = argument_string(arguments, "db"),
        .access = STORE_WRITE,
        .resumes = true,
        .validator = settings_validator_options(arguments),
    };
    Service *service = service_start(&options, error);
    bool succeeded = service && rerun(service, &filter, argument_string(arguments, "format"), error);
    service_free(service);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command rerun_command = {
    .name = "rerun",
    .summary = "Validate stored records again, and keep their earlier results",
    .examples = "kassay rerun --db results.db --where engine=cpu --engine gpu\n"
                "kassay rerun --db results.db --where status=error\n",
    .options = {filter_options, printer_options, database_settings, validator_settings},
    .run = run,
};
