/* `kassay duplicates`: GET /v1/duplicates. */
#include "server/datasets/duplicates.h"

#include "server/commands/columns.h"
#include "server/commands/stored.h"

static const Heading headings[] = {
    {"COUNT", "count", 7, 0},        {"PROBLEM", "problem", -20, 0}, {"BEST", "best", -25, 0},
    {"RECORD", "record_id", -24, 0}, {"TIER", "tier", -10, 0},       {0},
};

static bool print_groups(Stored *stored, Error *error) {
    bool is_normalised = !text_is(text_of(argument_string(stored->arguments, "match")), "exact");
    Duplicates *duplicates =
        duplicates_find(stored->store, &stored->filter, is_normalised, stored->progress, error);
    if (duplicates == NULL)
        return false;
    stored_end_progress(stored);
    if (stored->is_table)
        columns_print_titles(headings);
    json_t *group;
    while ((group = duplicates_next(duplicates, error)) && !json_is_null(group)) {
        if (stored->is_table)
            columns_print_row(headings, group);
        else
            stored_print_json(group);
        json_decref(group);
    }
    duplicates_free(duplicates);
    return group != NULL;
}

static int run(const Arguments *arguments, Error *error) {
    return stored_run(arguments, print_groups, NULL, error);
}

static const Option options[] = {
    {"match", OPTION_CHOICE, "exact|normalised", "normalised",
     .help = "normalised ignores comments, spacing and names"},
    {0},
};

const Command duplicates_command = {
    .name = "duplicates",
    .summary = "List the groups of equal kernels, and the best of each",
    .examples = "kassay duplicates --db results.db --where correct=true\n",
    .options = {options, filter_options, stored_format_options, database_settings},
    .run = run,
};
