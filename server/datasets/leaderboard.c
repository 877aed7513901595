#include "server/datasets/leaderboard.h"

#include <stdlib.h>

#include "base/json.h"
#include "server/datasets/choice.h"
#include "server/datasets/roster.h"

enum {
    DEFAULT_LIMIT = 10,
    MOST_LIMIT = 10000
};

bool leaderboard_read_request(const char *by, const char *limit, LeaderboardRequest *request, Error *error) {
    int entrant = ENTRANT_SUBMISSION;
    if (!choice_read("by", by, LEADERBOARD_ENTRANTS, &entrant, error))
        return false;
    char *end = "";
    *request = (LeaderboardRequest){(Entrant)entrant, limit ? strtoll(limit, &end, 10) : DEFAULT_LIMIT};
    return (*end == '\0' && request->limit >= 1 && request->limit <= MOST_LIMIT) ||
           error_set(error, "limit: \"%.40s\" is not a whole number from 1 to %d", limit, MOST_LIMIT);
}

/* The columns of the query in `leaderboards`. */
enum {
    PROBLEM,
    DEVICE,
    SIZES,
    NUMBER,
    MICROSECONDS,
    ENTRANT,
    TASK
};

typedef struct {
    const LeaderboardRequest *request;
    json_t *boards;
    /* The board that is being filled. */
    json_t *board, *entrants;
    Buffer key;
} Ranking;

static void choose_board(Ranking *ranking, sqlite3_stmt *row) {
    SCOPED_BUFFER(key);
    for (int column = PROBLEM; column <= SIZES; column++)
        buffer_format(&key, "%.*s\n", TEXT_ARGS(sql_column_text(row, column)));
    if (text_equals(buffer_text(&key), buffer_text(&ranking->key)))
        return;
    buffer_truncate(&ranking->key, 0);
    buffer_append(&ranking->key, buffer_text(&key));
    json_object_clear(ranking->entrants);
    ranking->board =
        json_pack("{ss? ss? ss? so? si so sn s[]}", "problem", sql_column_string(row, PROBLEM), "task",
                  sql_column_string(row, TASK), "device", sql_column_string(row, DEVICE), "sizes",
                  json_parse(sql_column_text(row, SIZES), &(Error){0}), "submissions", 0, "fastest_us",
                  json_rounded(sql_column_real(row, MICROSECONDS), 3), "slowest_us", "entries");
    json_array_append_new(ranking->boards, ranking->board);
}

/* Rows come board by board, fastest first. An entry starts as its candidate's number. */
static void add_time(Ranking *ranking, sqlite3_stmt *row) {
    choose_board(ranking, row);
    json_t *board = ranking->board, *entries = json_object_get(board, "entries");
    json_object_set_new(board, "submissions", json_integer(json_get_integer(board, "submissions", 0) + 1));
    json_object_set_new(board, "slowest_us", json_rounded(sql_column_real(row, MICROSECONDS), 3));
    const char *entrant = sql_column_string(row, ENTRANT);
    if ((int64_t)json_array_size(entries) == ranking->request->limit ||
        json_object_get(ranking->entrants, entrant))
        return;
    json_object_set_new(ranking->entrants, entrant, json_true());
    json_array_append_new(entries, json_integer(sqlite3_column_int64(row, NUMBER)));
}

static bool describe_entries(Store *store, json_t *entries, Error *error) {
    static const char *const shown[] = {"id",   "record_id", "author",  "model",
                                        "tier", "median_us", "speedup", "created_at"};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_auto_t *facts = candidate_facts(store, json_integer_value(json_array_get(entries, i)), error);
        if (facts == NULL)
            return false;
        json_t *entry = json_pack("{sI}", "rank", (json_int_t)i + 1);
        for (size_t name = 0; name < COUNT_OF(shown); name++)
            json_object_set(entry, shown[name], json_object_get(facts, shown[name]));
        json_array_set_new(entries, i, entry);
    }
    return true;
}

json_t *leaderboards(Store *store, const Filter *filter, const LeaderboardRequest *request, Error *error) {
    static const char *const entrants[] = {"number", "coalesce(author, '')", "coalesce(model, '')"};
    SCOPED_BUFFER(tail);
    buffer_format(&tail,
                  "AND median_ms IS NOT NULL) SELECT name, device, sizes, number, 1000 * median_ms, %s, task "
                  "FROM timed CROSS JOIN outcomes USING (outcome) CROSS JOIN origins USING (origin) "
                  "LEFT JOIN problems USING (problem) ORDER BY name, device, sizes, median_ms, number",
                  entrants[request->entrant]);
    json_auto_t *boards = json_array(), *seen = json_object();
    Ranking ranking = {.request = request, .boards = boards, .entrants = seen};
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows =
        filter_prepare(connection, filter, FILTER_ALL,
                       "WITH timed AS (SELECT number, outcome, origin, problem, median_ms", tail.data);
    while (sql_next(connection, rows))
        add_time(&ranking, rows);
    sqlite3_finalize(rows);
    buffer_free(&ranking.key);
    if (!store_end(store, connection, error))
        return NULL;
    for (size_t i = 0; i < json_array_size(boards); i++)
        if (!describe_entries(store, json_object_get(json_array_get(boards, i), "entries"), error))
            return NULL;
    return json_pack("{sO}", "boards", boards);
}
