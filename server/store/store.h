/* The database: its schema (migrations/), and who may use it when. Any thread may use a store.
 *
 * One connection does every write and checkpoint, and one process at a time may hold it: SQLite before 3.51.3
 * can lose commits otherwise. Commits go to the write-ahead log without waiting for the disk, so they outlive
 * the process at once, and a power cut after store_flush. */
#pragma once

#include "server/store/sql.h"

typedef struct Store Store;

typedef enum {
    STORE_BACK_UP, /* Only for store_backup, which copies an older schema as it is. */
    STORE_READ,    /* Works beside a running server, and in a read-only folder. */
    STORE_WRITE,   /* The file must exist. */
    STORE_CREATE,  /* It need not. With a NULL path the store is temporary. */
} StoreAccess;

/* An older schema is first brought up to date: in the file to write, and in a temporary copy to read. A newer
 * one is refused untouched. */
Store *store_open(const char *path, StoreAccess access, Error *error);
void store_close(Store *store);

/* Each begins a transaction, on a connection that is the caller's until store_end. They do not nest. */
Connection *store_begin_read(Store *store);
Connection *store_begin_write(Store *store);

/* Commits, unless a statement failed. */
bool store_end(Store *store, Connection *connection, Error *error);

/* Returns when all commits so far are on the disk. Callers that come together share one sync. */
bool store_flush(Store *store, Error *error);

/* Whether a write failed for lack of space in the last few seconds. */
bool store_is_full(Store *store);

int64_t store_size_bytes(Store *store);

/* Writes a consistent copy to a file that does not exist yet. */
bool store_backup(Store *store, const char *path, Error *error);
