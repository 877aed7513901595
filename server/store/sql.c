#include "server/store/sql.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum {
    BUSY_TIMEOUT_MS = 10000
};

struct PreparedStatement {
    const char *sql;
    sqlite3_stmt *statement;
};

SqlValue sql_integer(int64_t integer) {
    return (SqlValue){.type = SQLITE_INTEGER, .integer = integer};
}

SqlValue sql_key(int64_t key) {
    return (SqlValue){.type = key ? SQLITE_INTEGER : SQLITE_NULL, .integer = key};
}

SqlValue sql_real(double real) {
    return (SqlValue){.type = isnan(real) ? SQLITE_NULL : SQLITE_FLOAT, .real = real};
}

SqlValue sql_string(const char *string) {
    return (SqlValue){.type = string ? SQLITE_TEXT : SQLITE_NULL, .text = text_of(string)};
}

SqlValue sql_text(Text text) {
    return (SqlValue){.type = text.size ? SQLITE_TEXT : SQLITE_NULL, .text = text};
}

SqlValue sql_blob(Text bytes) {
    return (SqlValue){.type = bytes.size ? SQLITE_BLOB : SQLITE_NULL, .text = bytes};
}

void sql_fail(Connection *connection, const char *message) {
    if (!connection->failed)
        error_format(&connection->error, "%s", message);
    connection->failed = true;
}

static bool check(Connection *connection, int status) {
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    /* A failed commit leaves its cause in errno only. */
    int cause = status == SQLITE_IOERR ? errno : 0;
    connection->is_out_of_space |=
        status == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    sql_fail(connection, connection->is_out_of_space ? "there is no space left for the database"
                                                     : sqlite3_errmsg(connection->handle));
    return false;
}

bool sql_open(Connection *connection, const char *path, int flags, Error *error) {
    *connection = (Connection){0};
    if (check(connection, sqlite3_open_v2(path, &connection->handle, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
        sqlite3_busy_timeout(connection->handle, BUSY_TIMEOUT_MS);
        return true;
    }
    *error = connection->error;
    sql_close(connection);
    return false;
}

void sql_close(Connection *connection) {
    for (size_t i = 0; i < connection->prepared_count; i++)
        sqlite3_finalize(connection->prepared[i].statement);
    free(connection->prepared);
    sqlite3_close(connection->handle);
    *connection = (Connection){0};
}

static int bind_value(sqlite3_stmt *statement, int index, const SqlValue *value) {
    switch (value->type) {
    case SQLITE_INTEGER:
        return sqlite3_bind_int64(statement, index, value->integer);
    case SQLITE_FLOAT:
        return sqlite3_bind_double(statement, index, value->real);
    case SQLITE_TEXT:
        return sqlite3_bind_text64(statement, index, value->text.data, value->text.size, SQLITE_STATIC,
                                   SQLITE_UTF8);
    case SQLITE_BLOB:
        return sqlite3_bind_blob64(statement, index, value->text.data, value->text.size, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

static sqlite3_stmt *bind_values(Connection *connection, sqlite3_stmt *statement, const SqlValue *values) {
    for (int i = 0; !connection->failed && values[i].type; i++)
        check(connection, bind_value(statement, i + 1, &values[i]));
    return statement;
}

sqlite3_stmt *sql_prepare(Connection *connection, const char *sql, const SqlValue *values) {
    sqlite3_stmt *statement = NULL;
    if (!connection->failed)
        check(connection, sqlite3_prepare_v2(connection->handle, sql, -1, &statement, NULL));
    return bind_values(connection, statement, values);
}

sqlite3_stmt *sql_rows_with(Connection *connection, const char *sql, const SqlValue *values) {
    for (size_t i = 0; i < connection->prepared_count; i++) {
        if (connection->prepared[i].sql == sql) {
            sqlite3_reset(connection->prepared[i].statement);
            return bind_values(connection, connection->prepared[i].statement, values);
        }
    }
    sqlite3_stmt *statement = sql_prepare(connection, sql, values);
    if (statement) {
        connection->prepared =
            memory_resize(connection->prepared, connection->prepared_count + 1, sizeof *connection->prepared);
        connection->prepared[connection->prepared_count++] = (struct PreparedStatement){sql, statement};
    }
    return statement;
}

bool sql_next(Connection *connection, sqlite3_stmt *rows) {
    if (connection->failed)
        return false;
    int status = sqlite3_step(rows);
    return check(connection, status) && status == SQLITE_ROW;
}

int64_t sql_number_with(Connection *connection, const char *sql, const SqlValue *values) {
    sqlite3_stmt *rows = sql_rows_with(connection, sql, values);
    int64_t number = sql_next(connection, rows) ? sqlite3_column_int64(rows, 0) : 0;
    sqlite3_reset(rows);
    return number;
}

int64_t sql_run_with(Connection *connection, const char *sql, const SqlValue *values) {
    sql_number_with(connection, sql, values);
    return connection->failed ? 0 : sqlite3_changes(connection->handle);
}

void sql_script(Connection *connection, const char *sql) {
    if (!connection->failed)
        check(connection, sqlite3_exec(connection->handle, sql, NULL, NULL, NULL));
}

void sql_copy(Connection *connection, Connection *from) {
    sqlite3_backup *copy = sqlite3_backup_init(connection->handle, "main", from->handle, "main");
    if (copy == NULL) {
        sql_fail(connection, sqlite3_errmsg(connection->handle));
        return;
    }
    int status = sqlite3_backup_step(copy, -1);
    sqlite3_backup_finish(copy);
    check(connection, status);
}

const char *sql_column_string(sqlite3_stmt *rows, int column) {
    return (const char *)sqlite3_column_text(rows, column);
}

Text sql_column_text(sqlite3_stmt *rows, int column) {
    const char *data = sql_column_string(rows, column);
    return data ? (Text){data, (size_t)sqlite3_column_bytes(rows, column)} : text_of("");
}

double sql_column_real(sqlite3_stmt *rows, int column) {
    return sqlite3_column_type(rows, column) == SQLITE_NULL ? NAN : sqlite3_column_double(rows, column);
}

void sql_reset(Connection *connection) {
    for (size_t i = 0; i < connection->prepared_count; i++)
        sqlite3_reset(connection->prepared[i].statement);
}
