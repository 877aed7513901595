/* `kassay stats`: GET /v1/stats. */
#include "server/store/stats.h"

#include <stdio.h>

#include "base/json.h"
#include "server/commands/columns.h"
#include "server/commands/stored.h"
#include "server/records/record.h"

enum {
    SHARE_WIDTH = sizeof "100.0 (99-100)" - 1
};

static const Heading first_headings[] = {
    {"GROUP", "name", -28, 0},
    {"TOTAL", "total", 7, 0},
    {"UNVERIFIED", "unverified", 10, 0},
    {"ERRORS", "errors", 6, 0},
    {"DECIDED", "decided", 7, 0},
    {"GOLD", "gold", 7, 0},
    {"PASS %", "pass_rate", SHARE_WIDTH, 0},
    {"REWARD", "mean_reward", 16, 0},
};

/* "62.5 (39-82)": a figure and its interval. Shares are in percent. */
static json_t *with_interval(const json_t *value, const json_t *interval, bool is_share) {
    if (!json_is_number(value))
        return json_null();
    double figure = json_number_value(value), low = json_number_value(json_array_get(interval, 0));
    double high = json_number_value(json_array_get(interval, 1));
    if (is_share)
        return json_sprintf("%.1f (%.0f-%.0f)", 100 * figure, 100 * low, 100 * high);
    return json_is_array(interval) ? json_sprintf("%.2f (%.2f-%.2f)", figure, low, high)
                                   : json_sprintf("%.2f", figure);
}

static void add_shares(json_t *row, const char *title, json_t *values, const json_t *intervals) {
    SCOPED_ARENA(arena);
    const char *key;
    json_t *value;
    json_object_foreach(values, key, value) {
        json_object_set_new(row, arena_format(&arena, "%s%s", title, key),
                            with_interval(value, json_object_get(intervals, key), true));
    }
}

/* Takes `tally`, and gives it the members that the headings name. */
static void print_row(const Heading *headings, json_t *tally, const char *name) {
    json_auto_t *row = tally;
    json_object_update(row, json_object_get(row, "tiers"));
    json_object_set_new(row, "name", json_from_string(name));
    json_object_set_new(
        row, "pass_rate",
        with_interval(json_object_get(row, "pass_rate"), json_object_get(row, "pass_rate_interval"), true));
    json_object_set_new(row, "mean_reward",
                        with_interval(json_object_get(row, "mean_reward"),
                                      json_object_get(row, "mean_reward_interval"), false));
    json_object_set(row, "finding",
                    json_object_get(json_array_get(json_object_get(row, "findings"), 0), "code"));
    add_shares(row, "PASS@", json_object_get(row, "pass_at_k"), json_object_get(row, "pass_at_k_intervals"));
    add_shares(row, "FAST_", json_object_get(row, "fast_p"), json_object_get(row, "fast_p_intervals"));
    columns_print_row(headings, row);
}

static const char *name_of(Arena *arena, const Stats *stats, size_t group, size_t key_count) {
    const char *name = "";
    for (size_t i = 0; i < key_count; i++) {
        const json_t *value = stats_group_key(stats, group, i);
        const char *part =
            json_is_boolean(value) ? (json_is_true(value) ? "true" : "false") : record_name(arena, value);
        name = arena_format(arena, "%s%s%s", name, i ? " " : "", part ? part : "-");
    }
    return name;
}

static const Heading *headings_of(Arena *arena, const Thresholds *thresholds) {
    Heading *headings = NULL;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(first_headings); i++)
        *ARENA_PUSH(arena, headings, count) = first_headings[i];
    for (size_t i = 0; i < thresholds->k_count + thresholds->p_count; i++) {
        const char *title = i < thresholds->k_count
                                ? arena_format(arena, "PASS@%g", thresholds->k[i])
                                : arena_format(arena, "FAST_%g", thresholds->p[i - thresholds->k_count]);
        *ARENA_PUSH(arena, headings, count) = (Heading){title, title, SHARE_WIDTH, 0};
    }
    *ARENA_PUSH(arena, headings, count) = (Heading){"COMMONEST", "finding", -24, 0};
    *ARENA_PUSH(arena, headings, count) = (Heading){0};
    return headings;
}

static void print_table(const Stats *stats, const StatsRequest *request) {
    SCOPED_ARENA(arena);
    const Heading *headings = headings_of(&arena, &request->thresholds);
    columns_print_titles(headings);
    for (size_t i = 0; i < stats_group_count(stats); i++) {
        SCOPED_ARENA(names);
        print_row(headings, stats_group_json(stats, i), name_of(&names, stats, i, request->key_count));
    }
    print_row(headings, stats_overall_json(stats), "all");
}

static void print_json(Stats *stats) {
    SCOPED_BUFFER(part);
    do {
        buffer_truncate(&part, 0);
        stats_read(stats, &part);
        fputs(buffer_text(&part).data, stdout);
    } while (part.size > 0);
}

static bool print_stats(Stored *stored, Error *error) {
    const StatsRequest *request = stored->context;
    Stats *stats = stats_new(stored->store, &stored->filter, request, error);
    bool is_whole = stats && stats_check_size(stats, error);
    if (is_whole && stored->is_table)
        print_table(stats, request);
    else if (is_whole)
        print_json(stats);
    stats_free(stats);
    return is_whole;
}

static int run(const Arguments *arguments, Error *error) {
    StatsWords words = {argument_string(arguments, "by"), argument_string(arguments, "k"),
                        argument_string(arguments, "p"), argument_string(arguments, "limit")};
    StatsRequest request;
    if (!stats_read_request(&request, words, error))
        return EXIT_USAGE;
    return stored_run(arguments, print_stats, &request, error);
}

static const Option options[] = {
    {"by", OPTION_STRING, "KEY[,KEY]", .help = "Group by model, run, problem, step, meta.NAME and others"},
    {"k", OPTION_STRING, "LIST", .help = "The values of k for pass@k (default: 1,5,10)"},
    {"p", OPTION_STRING, "LIST", .help = "The speed-ups for fast_p (default: 0,1,2)"},
    {"limit", OPTION_STRING, "N[,N]", .help = "For each key: only the N busiest values, or steps in N spans"},
    {0},
};

const Command stats_command = {
    .name = "stats",
    .summary = "Print pass rates, pass@k, fast_p and rewards, overall and by group",
    .examples = "kassay stats --db results.db --by model\n"
                "kassay stats --db results.db --by step --limit 20 --k 1,8 --where run=monday\n",
    .options = {options, filter_options, stored_format_options, database_settings},
    .run = run,
};
