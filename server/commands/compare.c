/* `kassay compare`. Like diff, it exits with 1 for a difference and 2 for trouble. */
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/commands/commands.h"
#include "server/commands/reporting.h"
#include "server/commands/settings.h"
#include "server/tuning/comparison.h"

static const char *setting_of(const void *context, const char *name) {
    const Arguments *arguments = context;
    char *flag = arena_string(arguments->arena, text_of(name));
    for (char *underscore; (underscore = strchr(flag, '_'));)
        *underscore = '-';
    return argument_string(arguments, flag);
}

static int run(const Arguments *arguments, Error *error) {
    if (arguments->operand_count != 2) {
        error_format(error, "give two things to compare: each a sweep, a run, or NAME=VALUE[,NAME=VALUE]");
        return EXIT_USAGE;
    }
    ComparisonRequest request = {.selections = {arguments->operands[0], arguments->operands[1]}};
    if (!comparison_read_request(&request, setting_of, arguments, error))
        return EXIT_USAGE;
    Store *store = store_open(argument_string(arguments, "db"), STORE_READ, error);
    json_auto_t *comparison = NULL;
    bool is_compared = store && comparison_of(store, &request, &comparison, error) == TUNING_OK;
    store_close(store);
    if (!is_compared)
        return EXIT_USAGE;
    SCOPED_BUFFER(report);
    comparison_write(comparison, reporting_format(arguments, REPORT_MARKDOWN), &report);
    if (!reporting_put(arguments, buffer_text(&report), error))
        return EXIT_USAGE;
    if (json_get_bool(comparison, "passed", false))
        return EXIT_SUCCESS;
    error_format(error, "the comparison failed its gate; the report says why");
    return EXIT_FAILURE;
}

static const Option options[] = {
    {"by", OPTION_CHOICE, "problem",
     .help = "Only problem by problem, which is quick for any number of results"},
    {"top", OPTION_INTEGER, "K", .help = "How many of the fastest to compare at each size (default 5)"},
    {"tie-percent", OPTION_NUMBER, "P", .help = "How close to the top a near-tie is (default 2)"},
    {"max-flips", OPTION_INTEGER, "N", .help = "Fail when more verdicts flip (default 0)"},
    {"max-error", OPTION_NUMBER, "E", .help = "Fail when a relative error in B is larger"},
    {"max-slowdown-percent", OPTION_NUMBER, "P", .help = "Fail when B is slower by more, at any size"},
    {"min-overlap", OPTION_NUMBER, "SHARE", .help = "Fail when less of A's top is in B's, or tied with it"},
    {0},
};

const Command compare_command = {
    .name = "compare",
    .summary = "Compare two sweeps, runs, devices or models: problems, verdicts, errors and times",
    .operands = "A B",
    .examples = "kassay compare monday tuesday --db results.db --by problem\n"
                "kassay compare before after --db tuning.db --max-slowdown-percent 5 --min-overlap 0.8\n"
                "kassay compare model=small model=large --db results.db --out report.csv\n",
    .options = {options, report_options, database_settings},
    .run = run,
};
