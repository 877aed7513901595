/* SQLite's GROUP BY sorts its rows, which takes seconds for a million. So it only scans them here, and hands
 * each to an aggregate function that counts into hash tables. */
#include "server/store/stats.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/list.h"
#include "server/store/samples.h"

enum {
    PART_BYTES = 64 << 10
};

typedef struct {
    const KeyValue *values[STATS_MOST_KEYS];
    Tally tally;
} Group;

struct Stats {
    StatsRequest request;
    Arena arena;
    Codes codes;
    KeyValues values[STATS_MOST_KEYS];
    size_t value_counts[STATS_MOST_KEYS]; /* Before any limit. */
    /* The first has the candidates that are in no other: all without keys, and those that a limit hides. */
    Group **groups;
    size_t group_count;
    bool is_too_large;
    Tally overall;
    size_t parts_read;
};

typedef struct {
    Stats *stats;
    Connection *connection;
    Table outcomes;      /* By their row numbers. */
    Table group_indexes; /* By the indexes of their values. */
    Samples samples;
} Scan;

/* The arguments of count_row. The keys' columns follow them. */
#define SCANNED_COLUMNS "outcome, round, problem, score, reward, speedup"
enum {
    OUTCOME,
    ROUND,
    PROBLEM,
    SCORE,
    REWARD,
    SPEEDUP,
    FIRST_KEY
};

static const Outcome *outcome_of(Scan *scan, int64_t key) {
    TableSlot *slot = table_add(&scan->outcomes, (uint64_t)key, (Text){0});
    if (slot->pointer == NULL)
        slot->pointer = outcome_read(scan->connection, key, &scan->stats->codes);
    return slot->pointer;
}

static size_t add_group(Stats *stats, Group group) {
    Group *added = ARENA_NEW(&stats->arena, Group);
    *added = group;
    *ARENA_PUSH(&stats->arena, stats->groups, stats->group_count) = added;
    stats->is_too_large |= stats->group_count > STATS_MOST_GROUPS + 1;
    return stats->group_count - 1;
}

static size_t group_index_of(Scan *scan, sqlite3_value **columns) {
    Stats *stats = scan->stats;
    const KeyValue *values[STATS_MOST_KEYS] = {0};
    uint64_t indexes = 0;
    for (size_t i = 0; i < stats->request.key_count; i++) {
        values[i] = key_value_of(&stats->values[i], columns[i])->shown;
        if (values[i] == NULL)
            return 0;
        indexes = indexes << 32 | values[i]->index;
    }
    if (stats->request.key_count == 0)
        return 0;
    TableSlot *slot = table_add(&scan->group_indexes, indexes, (Text){0});
    if (slot->number == 0)
        slot->number = add_group(stats, (Group){.values = {values[0], values[1]}});
    return slot->number;
}

static double real_or_nan(sqlite3_value *value) {
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

static void count_row(sqlite3_context *context, int column_count, sqlite3_value **row) {
    (void)column_count;
    Scan *scan = sqlite3_user_data(context);
    Stats *stats = scan->stats;
    if (stats->is_too_large)
        return;
    const Thresholds *thresholds = &stats->request.thresholds;
    const Outcome *outcome = outcome_of(scan, sqlite3_value_int64(row[OUTCOME]));
    size_t group = group_index_of(scan, row + FIRST_KEY);
    Measures measures = {sqlite3_value_int64(row[ROUND]), real_or_nan(row[SCORE]), real_or_nan(row[REWARD]),
                         real_or_nan(row[SPEEDUP])};
    tally_add(&stats->groups[group]->tally, &stats->arena, thresholds, outcome, &measures);
    if (thresholds->k_count > 0 && measures.round == 0 && outcome->standing < STANDING_UNVERIFIED)
        samples_add(&scan->samples, (Sample){(uint32_t)sqlite3_value_int64(row[PROBLEM]), (uint32_t)group,
                                             outcome->is_correct});
}

/* Its arguments are the keys' columns alone. */
static void count_values(sqlite3_context *context, int column_count, sqlite3_value **row) {
    Stats *stats = ((Scan *)sqlite3_user_data(context))->stats;
    for (int i = 0; i < column_count && !stats->is_too_large; i++) {
        key_value_of(&stats->values[i], row[i])->count++;
        stats->is_too_large = stats->values[i].count > STATS_MOST_GROUPS;
    }
}

static void end_rows(sqlite3_context *context) {
    sqlite3_result_null(context);
}

typedef void RowCounter(sqlite3_context *context, int column_count, sqlite3_value **row);

/* Calls `counter` for each match, with `columns` and then those of the keys. */
static void scan_rows(Scan *scan, const Filter *filter, RowCounter *counter, const char *columns) {
    const StatsRequest *request = &scan->stats->request;
    SCOPED_BUFFER(select);
    buffer_format(&select, "SELECT tally(%s", columns);
    for (size_t i = 0; i < request->key_count; i++)
        buffer_format(&select, "%s%s", i > 0 || *columns ? ", " : "", key_column(&request->keys[i]));
    buffer_append_char(&select, ')');
    /* SQLite does not replace a function while a statement is under way. */
    sql_reset(scan->connection);
    if (scan->connection->handle)
        sqlite3_create_function(scan->connection->handle, "tally", -1, SQLITE_UTF8, scan, NULL, counter,
                                end_rows);
    sqlite3_stmt *rows = filter_prepare(scan->connection, filter, FILTER_ALL, select.data, "");
    sql_next(scan->connection, rows);
    sqlite3_finalize(rows);
}

/* A limit needs a first scan, which is quick, to learn which values there are and how busy. */
static void choose_values(Scan *scan, const Filter *filter) {
    Stats *stats = scan->stats;
    const Key *keys = stats->request.keys;
    for (size_t i = 0; i < stats->request.key_count; i++)
        key_values_start(&stats->values[i], &keys[i], scan->connection, &stats->arena);
    if (keys[0].limit == 0 && keys[1].limit == 0)
        return;
    scan_rows(scan, filter, count_values, "");
    for (size_t i = 0; i < stats->request.key_count; i++) {
        stats->value_counts[i] = stats->values[i].count;
        key_values_limit(&stats->values[i]);
    }
}

static void add_up_groups(Stats *stats, Samples *samples) {
    Tally **tallies = ARENA_ARRAY(&stats->arena, Tally *, stats->group_count);
    for (size_t i = 0; i < stats->group_count; i++) {
        tallies[i] = &stats->groups[i]->tally;
        tally_merge(&stats->overall, &stats->arena, tallies[i]);
    }
    samples_finish(samples, &stats->request.thresholds, tallies, stats->group_count, &stats->overall);
}

static int compare_groups(const void *left_pointer, const void *right_pointer) {
    const Group *left = *(Group *const *)left_pointer, *right = *(Group *const *)right_pointer;
    size_t key = left->values[0] == right->values[0];
    return left->values[key] == right->values[key] ? 0
                                                   : key_value_compare(left->values[key], right->values[key]);
}

Stats *stats_new(Store *store, const Filter *filter, const StatsRequest *request, Error *error) {
    Stats *stats = memory_new(1, sizeof *stats);
    stats->request = *request;
    stats->codes.arena = &stats->arena;
    add_group(stats, (Group){0});
    SCOPED_ARENA(arena);
    Scan scan = {stats, store_begin_read(store), .outcomes.arena = &arena, .group_indexes.arena = &arena};
    choose_values(&scan, filter);
    scan_rows(&scan, filter, count_row, SCANNED_COLUMNS);
    bool is_read = store_end(store, scan.connection, error);
    add_up_groups(stats, &scan.samples);
    qsort(stats->groups + 1, stats->group_count - 1, sizeof *stats->groups, compare_groups);
    if (is_read)
        return stats;
    stats_free(stats);
    return NULL;
}

void stats_free(Stats *stats) {
    if (stats == NULL)
        return;
    for (size_t i = 0; i < STATS_MOST_KEYS; i++)
        key_values_free(&stats->values[i]);
    arena_free(&stats->arena);
    free(stats);
}

bool stats_check_size(const Stats *stats, Error *error) {
    return !stats->is_too_large ||
           error_set(error, "that makes more than the limit of %d groups; add a filter", STATS_MOST_GROUPS);
}

size_t stats_group_count(const Stats *stats) {
    return stats->group_count - 1;
}

json_t *stats_group_key(const Stats *stats, size_t group, size_t key) {
    return stats->groups[group + 1]->values[key]->json;
}

const Tally *stats_group_tally(const Stats *stats, size_t group) {
    return &stats->groups[group + 1]->tally;
}

json_t *stats_group_json(const Stats *stats, size_t group) {
    json_t *object = json_object();
    for (size_t key = 0; key < stats->request.key_count; key++)
        json_object_set(object, stats->request.keys[key].name, stats_group_key(stats, group, key));
    tally_describe(object, stats_group_tally(stats, group), &stats->request.thresholds, &stats->codes);
    return object;
}

json_t *stats_overall_json(const Stats *stats) {
    json_t *object = json_object();
    tally_describe(object, &stats->overall, &stats->request.thresholds, &stats->codes);
    return object;
}

/* All that comes before the first group. */
static void append_opening(const Stats *stats, Buffer *out) {
    json_t *by = json_array(), *limited = json_object();
    for (size_t i = 0; i < stats->request.key_count; i++) {
        const Key *key = &stats->request.keys[i];
        json_array_append_new(by, json_from_string(key->name));
        if (key->limit > 0 && stats->value_counts[i] > key->limit)
            json_object_set_new(
                limited, key->name,
                json_pack("{sI so*}", "values", (json_int_t)stats->value_counts[i], "span",
                          stats->values[i].span ? json_integer(stats->values[i].span) : NULL));
    }
    json_auto_t *opening =
        json_pack("{so so so}", "by", by, "limited", limited, "overall", stats_overall_json(stats));
    json_append(out, opening);
    buffer_truncate(out, out->size - 1);
    buffer_append_string(out, ",\"groups\":[");
}

/* The parts are the opening, each group, and the ending. */
void stats_read(Stats *stats, Buffer *out) {
    for (size_t count = stats_group_count(stats); out->size < PART_BYTES && stats->parts_read <= count + 1;) {
        size_t part = stats->parts_read++;
        if (part == 0) {
            append_opening(stats, out);
        } else if (part > count) {
            buffer_append_string(out, "]}\n");
        } else {
            json_auto_t *group = stats_group_json(stats, part - 1);
            buffer_append_string(out, part > 1 ? "," : "");
            json_append(out, group);
        }
    }
}

json_t *store_tally(Store *store, const Filter *filter, Error *error) {
    Stats *stats = stats_new(store, filter, &(StatsRequest){0}, error);
    json_t *tally = stats ? stats_overall_json(stats) : NULL;
    stats_free(stats);
    return tally;
}

static bool read_numbers(const char *list, bool are_counts, double *values, size_t *count) {
    for (char *end; *list; list = end + (*end == ',')) {
        double value = strtod(list, &end);
        bool is_valid =
            are_counts ? value >= 1 && value <= 1e6 && value == floor(value) : value >= 0 && isfinite(value);
        if (end == list || (*end && *end != ',') || !is_valid || *count == TALLY_MOST_THRESHOLDS)
            return false;
        values[(*count)++] = value;
    }
    return true;
}

static bool read_keys(StatsRequest *request, const char *by, const char *limit, Error *error) {
    for (Text rest = text_of(by), name; list_next(&rest, ',', &name);) {
        if (request->key_count == STATS_MOST_KEYS)
            return error_set(error, "by: give one key or two");
        if (!key_read(&request->keys[request->key_count++], name, error))
            return error_prefix(error, "by");
    }
    double limits[TALLY_MOST_THRESHOLDS];
    size_t count = 0;
    if (!read_numbers(limit ? limit : "", true, limits, &count) || count > request->key_count)
        return error_set(error, "limit: give a count for each key of `by`, such as 30,40");
    for (size_t i = 0; i < count; i++)
        request->keys[i].limit = (size_t)limits[i];
    return true;
}

bool stats_read_request(StatsRequest *request, StatsWords words, Error *error) {
    *request = (StatsRequest){0};
    Thresholds *thresholds = &request->thresholds;
    if (!read_numbers(words.k ? words.k : "1,5,10", true, thresholds->k, &thresholds->k_count))
        return error_set(error, "k: give up to %d counts, such as 1,5,10", TALLY_MOST_THRESHOLDS);
    if (!read_numbers(words.p ? words.p : "0,1,2", false, thresholds->p, &thresholds->p_count))
        return error_set(error, "p: give up to %d speed-ups, such as 0,1,2", TALLY_MOST_THRESHOLDS);
    return read_keys(request, words.by, words.limit, error);
}
