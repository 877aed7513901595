/* SQLite's GROUP BY sorts its rows, which takes seconds for a million. So it only scans them here, and hands
 * each to an aggregate function that counts into hash tables. Origins and outcomes are read on first use. */
#include "server/store/stats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"
#include "server/list.h"
#include "server/store/pair_hash.h"
#include "server/store/problems.h"
#include "server/timestamp.h"

enum {
    MINUTE_MS = 60 * 1000,
    HOUR_MS = 60 * MINUTE_MS,
    DAY_MS = 24 * HOUR_MS
};

typedef enum {
    KEY_OF_ORIGIN,
    KEY_OF_OUTCOME,
    KEY_ROUND,
    KEY_TIME,
} KeySource;

typedef struct StatsKey {
    const char *name;
    KeySource source;
    int column; /* In the queries of read_origin and read_outcome. */
    int64_t period_ms;
} StatsKey;

static const StatsKey known_keys[] = {
    {"model", KEY_OF_ORIGIN, .column = 0},        {"author", KEY_OF_ORIGIN, .column = 1},
    {"run", KEY_OF_ORIGIN, .column = 2},          {"batch", KEY_OF_ORIGIN, .column = 3},
    {"task", KEY_OF_OUTCOME, .column = 0},        {"device", KEY_OF_OUTCOME, .column = 1},
    {"engine", KEY_OF_OUTCOME, .column = 2},      {"target", KEY_OF_OUTCOME, .column = 3},
    {"lane", KEY_OF_OUTCOME, .column = 4},        {"round", KEY_ROUND, .column = 0},
    {"day", KEY_TIME, .period_ms = DAY_MS},       {"hour", KEY_TIME, .period_ms = HOUR_MS},
    {"minute", KEY_TIME, .period_ms = MINUTE_MS},
};

/* An origin or an outcome. A name, in a key, is the index of its string in `Scan.names`; 0 is NULL. */
typedef struct {
    bool is_read;
    int32_t key[STATS_MOST_KEYS];
} Facts;

typedef struct {
    Facts facts;
    Outcome outcome;
} OutcomeFacts;

typedef struct {
    int64_t key[STATS_MOST_KEYS];
    Tally tally;
} Group;

/* A hash table. The groups lie in the scan's arena. */
typedef struct {
    Group **slots;
    size_t capacity, count;
} Groups;

typedef struct {
    const StatsRequest *request;
    Connection *connection;
    Arena arena;
    /* By their row numbers, which SQLite hands out without gaps. No row has the number 0. */
    Facts *origins;
    OutcomeFacts *outcomes;
    int64_t last_origin, last_outcome;
    Groups groups;
    Problems problems;
    json_t *names, *name_indexes;
    CodeList findings, reasons;
    Tally overall;
} Scan;

static Group **find_slot(const Groups *groups, const int64_t *key) {
    for (size_t at = pair_hash((uint64_t)key[0], (uint64_t)key[1]);; at++) {
        Group **slot = &groups->slots[at & (groups->capacity - 1)];
        if (*slot == NULL || ((*slot)->key[0] == key[0] && (*slot)->key[1] == key[1]))
            return slot;
    }
}

static Group *group_of(Arena *arena, Groups *groups, const int64_t *key) {
    if (4 * groups->count >= groups->capacity) {
        Groups old = *groups;
        groups->capacity = old.capacity ? 4 * old.capacity : 64;
        groups->slots = ARENA_ARRAY(arena, Group *, groups->capacity);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.slots[i])
                *find_slot(groups, old.slots[i]->key) = old.slots[i];
    }
    Group **slot = find_slot(groups, key);
    if (*slot == NULL) {
        *slot = ARENA_ARRAY(arena, Group, 1);
        memcpy((*slot)->key, key, sizeof(*slot)->key);
        groups->count++;
    }
    return *slot;
}

static int32_t name_index(Scan *scan, const char *name) {
    int64_t index = name ? json_get_integer(scan->name_indexes, name, -1) : 0;
    if (index < 0) {
        index = (int64_t)json_array_size(scan->names);
        json_array_append_new(scan->names, json_from_string(name));
        json_object_set_new(scan->name_indexes, name, json_integer(index));
    }
    return (int32_t)index;
}

/* -1 for an empty code, and when the list is full. */
static int code_index(Scan *scan, CodeList *list, Text code) {
    for (size_t i = 0; i < list->count; i++)
        if (text_is(code, list->names[i]))
            return (int)i;
    if (code.size == 0 || list->count == TALLY_MOST_CODES)
        return -1;
    list->names[list->count] = arena_string(&scan->arena, code);
    return (int)list->count++;
}

static void read_keys(Scan *scan, sqlite3_stmt *row, KeySource source, Facts *facts) {
    for (size_t i = 0; i < scan->request->key_count; i++)
        if (scan->request->keys[i]->source == source)
            facts->key[i] = name_index(scan, sql_column_string(row, scan->request->keys[i]->column));
}

static const Facts *read_origin(Scan *scan, int64_t key) {
    Facts *facts = &scan->origins[key > 0 && key <= scan->last_origin ? key : 0];
    if (facts->is_read)
        return facts;
    facts->is_read = true;
    sqlite3_stmt *row = sql_rows(
        scan->connection, "SELECT model, author, run, batch FROM origins WHERE origin = ?", sql_integer(key));
    if (sql_next(scan->connection, row))
        read_keys(scan, row, KEY_OF_ORIGIN, facts);
    return facts;
}

static const OutcomeFacts *read_outcome(Scan *scan, int64_t key) {
    OutcomeFacts *known = &scan->outcomes[key > 0 && key <= scan->last_outcome ? key : 0];
    if (known->facts.is_read)
        return known;
    known->facts.is_read = true;
    sqlite3_stmt *row =
        sql_rows(scan->connection,
                 "SELECT task, device, engine, target, lane, coalesce(tier, status), correct, "
                 "unverified_reason, findings, syntax, api, compile_execute, benchmark "
                 "FROM outcomes WHERE outcome = ?",
                 sql_integer(key));
    if (!sql_next(scan->connection, row))
        return known;
    read_keys(scan, row, KEY_OF_OUTCOME, &known->facts);
    Outcome *outcome = &known->outcome;
    outcome->standing = standing_of(sql_column_string(row, 5));
    outcome->is_correct = sqlite3_column_int(row, 6);
    outcome->reason = code_index(scan, &scan->reasons, sql_column_text(row, 7));
    for (Text rest = sql_column_text(row, 8), code; list_next(&rest, ' ', &code);) {
        int index = code_index(scan, &scan->findings, code);
        if (index >= 0)
            *ARENA_PUSH(&scan->arena, outcome->findings, outcome->finding_count) = (uint8_t)index;
    }
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        outcome->stages[stage] = stage_status_index(sql_column_string(row, 9 + (int)stage));
    return known;
}

/* The aggregate function's arguments. Most of a scan's time goes to fetching them, so `created_at` follows
 * only for a key that needs it. */
#define SCANNED_COLUMNS "origin, outcome, round, problem, score, speedup"
enum {
    ORIGIN,
    OUTCOME,
    ROUND,
    PROBLEM,
    SCORE,
    SPEEDUP,
    CREATED_AT
};

static int64_t key_value(Scan *scan, size_t index, sqlite3_value **row, const Facts *outcome) {
    const StatsKey *key = scan->request->keys[index];
    switch (key->source) {
    case KEY_OF_ORIGIN:
        return read_origin(scan, sqlite3_value_int64(row[ORIGIN]))->key[index];
    case KEY_OF_OUTCOME:
        return outcome->key[index];
    case KEY_ROUND:
        return sqlite3_value_int64(row[ROUND]);
    default:
        return sqlite3_value_int64(row[CREATED_AT]) / key->period_ms * key->period_ms;
    }
}

static double real_or_nan(sqlite3_value *value) {
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

/* Each row counts in one group, and the groups are added up afterwards. Without keys there is one group. */
static void count_row(sqlite3_context *context, int column_count, sqlite3_value **row) {
    (void)column_count;
    Scan *scan = sqlite3_user_data(context);
    if (scan->groups.count > STATS_MOST_GROUPS)
        return;
    const OutcomeFacts *known = read_outcome(scan, sqlite3_value_int64(row[OUTCOME]));
    int64_t key[STATS_MOST_KEYS] = {0};
    for (size_t i = 0; i < scan->request->key_count; i++)
        key[i] = key_value(scan, i, row, &known->facts);
    Group *group = group_of(&scan->arena, &scan->groups, key);

    const Thresholds *thresholds = &scan->request->thresholds;
    const Outcome *outcome = &known->outcome;
    int64_t round = sqlite3_value_int64(row[ROUND]);
    tally_add(&group->tally, thresholds, outcome, round, real_or_nan(row[SCORE]), real_or_nan(row[SPEEDUP]));
    if (thresholds->k_count > 0 && round == 0 && outcome->standing < STANDING_UNVERIFIED)
        problems_add(&scan->problems,
                     (Problem){&group->tally, sqlite3_value_int64(row[PROBLEM]), 1, outcome->is_correct});
}

static void add_up_groups(Scan *scan) {
    for (size_t i = 0; i < scan->groups.capacity; i++)
        if (scan->groups.slots[i])
            tally_merge(&scan->overall, &scan->groups.slots[i]->tally);
    problems_finish(&scan->problems, &scan->request->thresholds, &scan->overall);
}

static void end_rows(sqlite3_context *context) {
    sqlite3_result_null(context);
}

static bool has_time_key(const StatsRequest *request) {
    for (size_t i = 0; i < request->key_count; i++)
        if (request->keys[i]->source == KEY_TIME)
            return true;
    return false;
}

static bool scan_rows(Store *store, const Filter *filter, Scan *scan, Error *error) {
    scan->connection = store_begin_read(store);
    scan->last_origin = sql_number(scan->connection, "SELECT max(origin) FROM origins");
    scan->last_outcome = sql_number(scan->connection, "SELECT max(outcome) FROM outcomes");
    scan->origins = ARENA_ARRAY(&scan->arena, Facts, (size_t)scan->last_origin + 1);
    scan->outcomes = ARENA_ARRAY(&scan->arena, OutcomeFacts, (size_t)scan->last_outcome + 1);
    sqlite3 *handle = scan->connection->handle;
    if (handle)
        sqlite3_create_function(handle, "tally", -1, SQLITE_UTF8, scan, NULL, count_row, end_rows);
    const char *select = has_time_key(scan->request) ? "SELECT tally(" SCANNED_COLUMNS ", created_at)"
                                                     : "SELECT tally(" SCANNED_COLUMNS ")";
    sqlite3_stmt *rows = filter_prepare(scan->connection, filter, FILTER_ALL, select, "");
    sql_next(scan->connection, rows);
    sqlite3_finalize(rows);
    add_up_groups(scan);
    return store_end(store, scan->connection, error);
}

static json_t *key_json(const Scan *scan, size_t index, int64_t value) {
    switch (scan->request->keys[index]->source) {
    case KEY_ROUND:
        return json_integer(value);
    case KEY_TIME:
        if (scan->request->keys[index]->period_ms == DAY_MS)
            return json_sprintf("%.10s", timestamp_of(value).text);
        return json_sprintf("%.19sZ", timestamp_of(value).text);
    default:
        return json_incref(json_array_get(scan->names, (size_t)value));
    }
}

static int compare_groups(const void *left_pointer, const void *right_pointer, void *context) {
    const Scan *scan = context;
    const Group *left = *(const Group *const *)left_pointer, *right = *(const Group *const *)right_pointer;
    size_t index = left->key[0] == right->key[0];
    int64_t first = left->key[index], second = right->key[index];
    if (first == second)
        return 0;
    if (scan->request->keys[index]->source > KEY_OF_OUTCOME || first == 0 || second == 0)
        return first < second ? -1 : 1;
    return strverscmp(json_string_value(json_array_get(scan->names, (size_t)first)),
                      json_string_value(json_array_get(scan->names, (size_t)second)));
}

static json_t *report(Scan *scan) {
    const StatsRequest *request = scan->request;
    const Group **sorted = ARENA_ARRAY(&scan->arena, const Group *, scan->groups.count + 1);
    size_t count = 0;
    for (size_t i = 0; i < scan->groups.capacity; i++)
        if (scan->groups.slots[i] && request->key_count > 0)
            sorted[count++] = scan->groups.slots[i];
    qsort_r(sorted, count, sizeof *sorted, compare_groups, scan);
    json_t *by = json_array(), *groups = json_array();
    for (size_t key = 0; key < request->key_count; key++)
        json_array_append_new(by, json_string(request->keys[key]->name));
    for (size_t i = 0; i < count; i++) {
        json_t *group = json_object();
        for (size_t key = 0; key < request->key_count; key++)
            json_object_set_new(group, request->keys[key]->name, key_json(scan, key, sorted[i]->key[key]));
        json_object_update_new(
            group, tally_json(&sorted[i]->tally, &request->thresholds, &scan->findings, &scan->reasons));
        json_array_append_new(groups, group);
    }
    return json_pack("{so so so}", "by", by, "overall",
                     tally_json(&scan->overall, &request->thresholds, &scan->findings, &scan->reasons),
                     "groups", groups);
}

json_t *store_stats(Store *store, const Filter *filter, const StatsRequest *request, Error *error) {
    json_auto_t *names = json_pack("[n]");
    json_auto_t *name_indexes = json_object();
    Scan scan = {
        .request = request,
        .names = names,
        .name_indexes = name_indexes,
    };
    json_t *stats = NULL;
    if (scan_rows(store, filter, &scan, error))
        stats = scan.groups.count > STATS_MOST_GROUPS ? json_null() : report(&scan);
    arena_free(&scan.arena);
    return stats;
}

static bool add_key(StatsRequest *request, Text name, Error *error) {
    SCOPED_BUFFER(known);
    for (size_t i = 0; i < COUNT_OF(known_keys); i++) {
        if (text_is(name, known_keys[i].name) && request->key_count < STATS_MOST_KEYS) {
            request->keys[request->key_count++] = &known_keys[i];
            return true;
        }
        buffer_format(&known, "%s%s", i ? ", " : "", known_keys[i].name);
    }
    return error_set(error, "by: cannot group by \"%.*s\"; give one or two of %s",
                     TEXT_ARGS(text_cut(name, 60)), known.data);
}

static bool read_thresholds(const char *list, bool are_counts, double *values, size_t *count) {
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

bool stats_read_request(StatsRequest *request, const char *by, const char *k, const char *p, Error *error) {
    *request = (StatsRequest){0};
    for (Text rest = text_of(by), key; list_next(&rest, ',', &key);)
        if (!add_key(request, key, error))
            return false;
    Thresholds *thresholds = &request->thresholds;
    if (!read_thresholds(k ? k : "1,5,10", true, thresholds->k, &thresholds->k_count))
        return error_set(error, "k: give up to %d counts, such as 1,5,10", TALLY_MOST_THRESHOLDS);
    if (!read_thresholds(p ? p : "0,1,2", false, thresholds->p, &thresholds->p_count))
        return error_set(error, "p: give up to %d speed-ups, such as 0,1,2", TALLY_MOST_THRESHOLDS);
    return true;
}
