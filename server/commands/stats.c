/* `kassay stats`: GET /v1/stats. */
#include "server/store/stats.h"

#include <stdio.h>

#include "base/json.h"
#include "server/commands/columns.h"
#include "server/commands/stored.h"
#include "server/records/record.h"

enum {
    FIXED_HEADINGS = 8,
    MOST_HEADINGS = FIXED_HEADINGS + 2 * TALLY_MOST_THRESHOLDS + 2
};

static json_t *percent_of(const json_t *share) {
    return json_is_number(share) ? json_real(100 * json_number_value(share)) : NULL;
}

/* Its members are named by the headings. */
static json_t *row_of(const json_t *tally, const char *name) {
    SCOPED_ARENA(arena);
    json_t *row = json_copy((json_t *)tally), *value;
    json_object_update(row, json_object_get(tally, "tiers"));
    json_object_set_new(row, "name", json_from_string(name));
    json_object_set_new(row, "pass_rate", percent_of(json_object_get(tally, "pass_rate")));
    const json_t *interval = json_object_get(tally, "pass_rate_interval");
    if (json_is_array(interval))
        json_object_set_new(row, "interval",
                            json_sprintf("%.0f-%.0f", 100 * json_number_value(json_array_get(interval, 0)),
                                         100 * json_number_value(json_array_get(interval, 1))));
    json_object_set(row, "finding",
                    json_object_get(json_array_get(json_object_get(tally, "findings"), 0), "code"));
    const char *key;
    json_object_foreach(json_object_get(tally, "pass_at_k"), key, value) {
        json_object_set_new(row, arena_format(&arena, "PASS@%s", key),
                            percent_of(json_object_get(value, "value")));
    }
    json_object_foreach(json_object_get(tally, "fast_p"), key, value) {
        json_object_set_new(row, arena_format(&arena, "FAST_%s", key), percent_of(value));
    }
    return row;
}

static const char *name_of(Arena *arena, const json_t *group, const json_t *keys) {
    const char *name = "";
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *part =
            record_name(arena, json_object_get(group, json_string_value(json_array_get(keys, i))));
        name = arena_format(arena, "%s%s%s", name, i ? " " : "", part ? part : "-");
    }
    return name;
}

static void print_table(const json_t *stats, const Thresholds *thresholds) {
    SCOPED_ARENA(arena);
    Heading headings[MOST_HEADINGS] = {
        {"GROUP", "name", -28, 0},     {"TOTAL", "total", 7, 0},      {"UNVERIFIED", "unverified", 10, 0},
        {"ERRORS", "errors", 6, 0},    {"DECIDED", "decided", 7, 0},  {"GOLD", "gold", 7, 0},
        {"PASS %", "pass_rate", 6, 1}, {"95% CI", "interval", -7, 0},
    };
    size_t count = FIXED_HEADINGS;
    for (size_t i = 0; i < thresholds->k_count + thresholds->p_count; i++) {
        const char *title = i < thresholds->k_count
                                ? arena_format(&arena, "PASS@%g", thresholds->k[i])
                                : arena_format(&arena, "FAST_%g", thresholds->p[i - thresholds->k_count]);
        headings[count++] = (Heading){title, title, (int)text_of(title).size, 1};
    }
    headings[count] = (Heading){"COMMONEST", "finding", -24, 0};
    columns_print_titles(headings);
    const json_t *groups = json_object_get(stats, "groups");
    for (size_t i = 0; i <= json_array_size(groups); i++) {
        const json_t *group = json_array_get(groups, i);
        json_auto_t *row = group ? row_of(group, name_of(&arena, group, json_object_get(stats, "by")))
                                 : row_of(json_object_get(stats, "overall"), "all");
        columns_print_row(headings, row);
    }
}

static bool print_stats(Stored *stored, Error *error) {
    const StatsRequest *request = stored->context;
    json_auto_t *stats = store_stats(stored->store, &stored->filter, request, error);
    if (json_is_null(stats))
        return error_set(error, "that makes more than the limit of %d groups; add a filter",
                         STATS_MOST_GROUPS);
    if (stats && stored->is_table)
        print_table(stats, &request->thresholds);
    else if (stats)
        stored_print_json(stats);
    return stats != NULL;
}

static int run(const Arguments *arguments, Error *error) {
    StatsRequest request;
    if (!stats_read_request(&request, argument_string(arguments, "by"), argument_string(arguments, "k"),
                            argument_string(arguments, "p"), error))
        return EXIT_USAGE;
    return stored_run(arguments, print_stats, &request, error);
}

static const Option options[] = {
    {"by", OPTION_STRING, "KEY[,KEY]", .help = "Group by model, task, run, author, day and others"},
    {"k", OPTION_STRING, "LIST", .help = "The values of k for pass@k (default: 1,5,10)"},
    {"p", OPTION_STRING, "LIST", .help = "The speed-ups for fast_p (default: 0,1,2)"},
    {0},
};

const Command stats_command = {
    .name = "stats",
    .summary = "Print pass rates, pass@k and fast_p, overall and by group",
    .examples = "kassay stats --db results.db --by model\n"
                "kassay stats --db results.db --by model,task --k 1,8 --where run=monday\n",
    .options = {options, filter_options, printer_options, database_settings},
    .run = run,
};
