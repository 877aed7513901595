#include "server/store/chains.h"

/* Rounds stop counting here, which bounds the work for a long chain that arrives backwards. */
#define MOST_ROUNDS "255"

#define ANCESTORS                                                                                            \
    "ancestors (number) AS (VALUES (?1) UNION "                                                              \
    "SELECT parent FROM candidates JOIN ancestors USING (number) WHERE parent IS NOT NULL LIMIT 1000) "

/* Also renumbers the rounds of the child's own repairs. */
static void set_parent(Connection *connection, int64_t child, int64_t parent) {
    sql_run(connection, "UPDATE candidates SET parent = ? WHERE number = ?", sql_key(parent),
            sql_integer(child));
    sql_run(
        connection,
        "WITH RECURSIVE moved (number, round) AS ("
        "  VALUES (?1, min(coalesce((SELECT round FROM candidates WHERE number = ?2), 0) + 1, " MOST_ROUNDS
        "))"
        "  UNION SELECT child.number, min(moved.round + 1, " MOST_ROUNDS ")"
        "  FROM moved JOIN candidates AS child ON child.parent = moved.number"
        "  WHERE child.round != min(moved.round + 1, " MOST_ROUNDS ")) "
        "UPDATE candidates SET round = moved.round FROM moved WHERE candidates.number = moved.number",
        sql_integer(child), sql_integer(parent));
}

static void link_to_named(Connection *connection, const Link *link) {
    int64_t parent =
        sql_number(connection, "SELECT number FROM records WHERE id = ?", sql_string(link->repair_of));
    if (parent) {
        set_parent(connection, link->number, parent);
        return;
    }
    parent = sql_number(connection,
                        "SELECT number FROM records WHERE record_id = ? AND run IS ? AND number < ? "
                        "ORDER BY number DESC LIMIT 1",
                        sql_string(link->repair_of), sql_string(link->run), sql_integer(link->number));
    set_parent(connection, link->number, parent);
    bool is_from_elsewhere = sql_number(
        connection, "SELECT batch IS NOT ? FROM candidates JOIN origins USING (origin) WHERE number = ?",
        sql_string(link->batch), sql_integer(parent));
    if (parent == 0 || (link->batch && is_from_elsewhere))
        sql_run(connection, "INSERT INTO open_links VALUES (?, ?, ?, ?)", sql_integer(link->number),
                sql_string(link->repair_of), sql_string(link->run), sql_string(parent ? link->batch : NULL));
}

static int64_t take_waiting_link(Connection *connection, const Link *link) {
    return sql_number(connection,
                      "WITH RECURSIVE " ANCESTORS "DELETE FROM open_links WHERE number = ("
                      "  SELECT number FROM open_links WHERE repair_of = ?2 AND run IS ?3"
                      "  AND (batch IS NULL OR batch = ?4) AND number NOT IN ancestors) RETURNING number",
                      sql_integer(link->number), sql_string(link->record_id), sql_string(link->run),
                      sql_string(link->batch));
}

void chains_link(Connection *connection, const Link *link) {
    if (link->parent)
        set_parent(connection, link->number, link->parent);
    else if (link->repair_of)
        link_to_named(connection, link);
    for (int64_t child; link->record_id && (child = take_waiting_link(connection, link));)
        set_parent(connection, child, link->number);
}

bool store_chain(Store *store, Arena *arena, int64_t number, int64_t **numbers, size_t *count, Error *error) {
    Connection *connection = store_begin_read(store);
    sqlite3_stmt *rows = sql_rows(
        connection,
        "WITH RECURSIVE " ANCESTORS ", repairs (number) AS (VALUES (?1) UNION "
        "  SELECT child.number FROM repairs JOIN candidates AS child ON child.parent = repairs.number"
        "  LIMIT 1000) "
        "SELECT number FROM candidates WHERE number IN (SELECT * FROM ancestors UNION SELECT * FROM repairs) "
        "ORDER BY round, number",
        sql_integer(number));
    *numbers = NULL;
    *count = 0;
    while (sql_next(connection, rows))
        *ARENA_PUSH(arena, *numbers, *count) = sqlite3_column_int64(rows, 0);
    return store_end(store, connection, error);
}

bool store_chain_is_open(Store *store, int64_t number, bool *is_open, Error *error) {
    Connection *connection = store_begin_read(store);
    *is_open = sql_number(connection,
                          "WITH RECURSIVE " ANCESTORS "SELECT 1 FROM open_links WHERE number IN ancestors",
                          sql_integer(number));
    return store_end(store, connection, error);
}
