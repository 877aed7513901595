#include "server/store/schema.h"

#include "base/arena.h"
#include "base/assets.h"

enum {
    APPLICATION_ID = 0x4B617379 /* "Kasy" */
};

/* The migration that makes this version of the schema, from 1; or NULL. */
static const Asset *migration_to(int64_t version) {
    for (size_t i = 0; i < asset_count; i++)
        if (text_starts_with(text_of(asset_table[i].path), "migrations/") && --version == 0)
            return &asset_table[i];
    return NULL;
}

static int64_t version_of(Connection *connection) {
    return sql_number(connection, "PRAGMA user_version");
}

bool schema_check(Connection *connection, bool may_be_empty, Error *error) {
    int64_t application = sql_number(connection, "PRAGMA application_id");
    int64_t version = version_of(connection);
    bool is_empty = sql_number(connection, "SELECT count(*) FROM sqlite_master") == 0;
    if (connection->failed)
        return error_set(error, "%s", connection->error.message);
    if (is_empty && version == 0 && may_be_empty)
        return true;
    if (application != APPLICATION_ID)
        return error_set(error, "it is not a kassay database");
    if (migration_to(version) == NULL)
        return error_set(error, "it is from a newer kassay (schema %lld), and was left untouched",
                         (long long)version);
    return true;
}

bool schema_is_current(Connection *connection) {
    return migration_to(version_of(connection) + 1) == NULL;
}

void schema_migrate(Connection *connection) {
    SCOPED_ARENA(arena);
    int64_t version = version_of(connection);
    for (const Asset *migration; (migration = migration_to(++version));) {
        sql_script(connection, migration->start);
        sql_script(connection, arena_format(&arena, "PRAGMA application_id = %d; PRAGMA user_version = %lld",
                                            APPLICATION_ID, (long long)version));
    }
}
