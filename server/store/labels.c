#include "server/store/labels.h"

#include "base/json.h"
#include "base/memory.h"

enum {
    MOST_LABELS = 2000
};

/* A queued record's task may be an alias, whose rows no candidate has once it is judged. */
#define NEWEST(name, table, key)                                                                             \
    "SELECT " name " FROM " table " WHERE EXISTS (SELECT 1 FROM candidates WHERE " key " = " table "." key   \
    ") GROUP BY 1 ORDER BY max(" key ") DESC LIMIT ?"

static const struct {
    const char *name, *query;
} lists[] = {
    {"model", "SELECT model FROM origins GROUP BY 1 ORDER BY max(origin) DESC LIMIT ?"},
    {"run", "SELECT run FROM origins GROUP BY 1 ORDER BY max(origin) DESC LIMIT ?"},
    {"problem", NEWEST("name", "problems", "problem")},
    {"device", NEWEST("device", "outcomes", "outcome")},
    /* Each name is sought from the one before, since it may have a value for every candidate. */
    {"meta",
     "WITH RECURSIVE names (name) AS (SELECT min(name) FROM meta_fields UNION ALL "
     "SELECT (SELECT min(name) FROM meta_fields WHERE name > names.name) FROM names WHERE name IS NOT NULL) "
     "SELECT name FROM names WHERE name IS NOT NULL LIMIT ?"},
};

json_t *store_labels(Store *store, Error *error) {
    json_auto_t *labels = json_object();
    Connection *connection = store_begin_read(store);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_t *names = json_array();
        sqlite3_stmt *rows = sql_rows_with(connection, lists[i].query, SQL_VALUES(sql_integer(MOST_LABELS)));
        while (sql_next(connection, rows))
            json_array_append_new(names, json_from_string(sql_column_string(rows, 0)));
        json_object_set_new(labels, lists[i].name, names);
    }
    return store_end(store, connection, error) ? json_incref(labels) : NULL;
}
