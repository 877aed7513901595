/* A thin layer over one SQLite connection. Statements are prepared once. The first failure sticks: every
 * later call does nothing, so a run of statements needs one check, at its end (store_end). */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    sqlite3 *handle;
    struct PreparedStatement *prepared;
    size_t prepared_count;
    bool failed, is_out_of_space;
    Error error;
} Connection;

typedef struct {
    int type; /* SQLITE_INTEGER and so on; 0 ends a list. */
    int64_t integer;
    double real;
    Text text; /* Borrowed until the statement is done. */
} SqlValue;

SqlValue sql_integer(int64_t integer);
SqlValue sql_key(int64_t key);           /* NULL for 0. */
SqlValue sql_real(double real);          /* NULL for NaN. */
SqlValue sql_string(const char *string); /* NULL for NULL. */
SqlValue sql_text(Text text);            /* This and the next are NULL when they are empty. */
SqlValue sql_blob(Text bytes);

bool sql_open(Connection *connection, const char *path, int flags, Error *error);
void sql_close(Connection *connection);

#define SQL_VALUES(...) ((const SqlValue[]){__VA_ARGS__ __VA_OPT__(, ){0}})

/* Each takes a string literal, and a value for each of its parameters. sql_rows gives a statement for
 * sql_next. sql_number gives the first column of the first row, or 0. sql_run gives the number of rows
 * changed. */
#define sql_rows(connection, sql, ...) sql_rows_with(connection, "" sql, SQL_VALUES(__VA_ARGS__))
#define sql_number(connection, sql, ...) sql_number_with(connection, "" sql, SQL_VALUES(__VA_ARGS__))
#define sql_run(connection, sql, ...) sql_run_with(connection, "" sql, SQL_VALUES(__VA_ARGS__))

sqlite3_stmt *sql_rows_with(Connection *connection, const char *sql, const SqlValue *values);
int64_t sql_number_with(Connection *connection, const char *sql, const SqlValue *values);
int64_t sql_run_with(Connection *connection, const char *sql, const SqlValue *values);

/* For SQL that was put together at run time. The caller ends it with sqlite3_finalize. It may be NULL. */
sqlite3_stmt *sql_prepare(Connection *connection, const char *sql, const SqlValue *values);

/* Any number of statements, without parameters. */
void sql_script(Connection *connection, const char *sql);

/* Replaces all that the connection's database holds with what the other's does. */
void sql_copy(Connection *connection, Connection *from);

/* Moves to the next row. False after the last, and on failure. */
bool sql_next(Connection *connection, sqlite3_stmt *rows);

/* Valid until the next row. The string is NULL for NULL; the text is empty, and the real is NaN. */
const char *sql_column_string(sqlite3_stmt *rows, int column);
Text sql_column_text(sqlite3_stmt *rows, int column);
double sql_column_real(sqlite3_stmt *rows, int column);

/* Fails the connection with a message of the caller's. */
void sql_fail(Connection *connection, const char *message);

/* Ends the statements whose rows were not all read. */
void sql_reset(Connection *connection);
