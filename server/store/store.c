#include "server/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "server/store/schema.h"

enum {
    MOST_READERS = 8,
    FULL_FOR_MS = 3000
};

struct Store {
    char *path; /* NULL for a temporary store, which has only its writer. */
    int claim;  /* The descriptor whose lock keeps other writers out. */
    /* SQLite's, for a reader that cannot make files beside the database; or NULL. */
    const char *read_options;
    Connection writer;
    pthread_mutex_t writer_lock;
    _Atomic double full_until_ms;

    Connection readers[MOST_READERS];
    bool is_reader_lent[MOST_READERS];
    pthread_mutex_t reader_lock;
    pthread_cond_t reader_returned;

    int log; /* The write-ahead log, opened again to sync it outside writer_lock. */
    atomic_int_fast64_t commit_count;
    int64_t flushed_count;
    pthread_mutex_t flush_lock;
};

static bool migrate(Store *store, Error *error) {
    Connection *connection = store_begin_write(store);
    schema_migrate(connection);
    return store_end(store, connection, error);
}

static bool claim(Store *store, StoreAccess access, Error *error) {
    store->claim = open(store->path, O_RDWR | O_CLOEXEC | (access == STORE_CREATE ? O_CREAT : 0), 0666);
    if (store->claim < 0)
        return error_set_errno(error, "cannot open it");
    if (flock(store->claim, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(error, "another kassay is using it; stop that one, or use its HTTP routes");
    return error_set_errno(error, "cannot lock it");
}

static bool open_temporary(Store *store, Error *error) {
    if (!sql_open(&store->writer, "", SQLITE_OPEN_READWRITE, error))
        return false;
    sql_script(&store->writer, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    return true;
}

/* A reader of a write-ahead log makes an index beside it, unless a writer has. Where the folder forbids that,
 * it reads without SQLite's locks, and a shared claim keeps writers out meanwhile. */
static bool prepare_reading(Store *store, Error *error) {
    SCOPED_ARENA(arena);
    char path[PATH_MAX];
    if (realpath(store->path, path) == NULL || access(path, R_OK) != 0)
        return error_set_errno(error, "cannot open it");
    bool has_log = access(arena_format(&arena, "%s-wal", path), F_OK) == 0;
    bool has_index = access(arena_format(&arena, "%s-shm", path), F_OK) == 0;
    if ((has_log && has_index) || access(dirname(path), W_OK) == 0)
        return true;
    store->claim = open(store->path, O_RDONLY | O_CLOEXEC);
    if (flock(store->claim, LOCK_SH | LOCK_NB) != 0)
        return error_set_errno(error, "cannot lock it");
    store->read_options = has_log ? "vfs=unix-none" : "immutable=1";
    return true;
}

static bool open_reader(const Store *store, Connection *reader, Error *error) {
    if (store->read_options == NULL)
        return sql_open(reader, store->path, SQLITE_OPEN_READONLY, error);
    SCOPED_BUFFER(uri);
    buffer_append_string(&uri, "file:");
    for (const char *at = store->path; *at; at++)
        buffer_format(&uri, "%%%02X", (unsigned char)*at);
    buffer_format(&uri, "?%s", store->read_options);
    if (!sql_open(reader, uri.data, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, error))
        return false;
    sql_script(reader, "PRAGMA locking_mode = EXCLUSIVE"); /* The log's index is then kept in memory. */
    return true;
}

/* Makes the store a temporary one that holds what `file` does, in the current schema. */
static bool open_migrated_copy(Store *store, Connection *file, Error *error) {
    free(store->path);
    store->path = NULL;
    if (!open_temporary(store, error))
        return false;
    sql_copy(&store->writer, file);
    /* A journal in memory would grow as large as the database. A copy that fails is thrown away anyhow. */
    sql_script(&store->writer, "PRAGMA journal_mode = OFF");
    return migrate(store, error) || error_prefix(error, "cannot update a copy of it in $TMPDIR");
}

static bool open_to_read(Store *store, StoreAccess access, Error *error) {
    Connection file = {0};
    bool is_open = prepare_reading(store, error) && open_reader(store, &file, error) &&
                   schema_check(&file, false, error);
    if (is_open && access == STORE_READ && !schema_is_current(&file))
        is_open = open_migrated_copy(store, &file, error);
    sql_close(&file);
    return is_open;
}

static bool open_to_write(Store *store, StoreAccess access, Error *error) {
    /* It is checked through a connection that cannot write, since closing any other may checkpoint. */
    Connection probe = {0};
    bool is_ours = claim(store, access, error) && open_reader(store, &probe, error) &&
                   schema_check(&probe, access == STORE_CREATE, error);
    sql_close(&probe);
    if (!is_ours || !sql_open(&store->writer, store->path, SQLITE_OPEN_READWRITE, error))
        return false;
    sql_script(&store->writer, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                               "PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16384;"
                               "PRAGMA wal_autocheckpoint = 4000");
    if (!migrate(store, error))
        return false;
    store->log =
        open(sqlite3_filename_wal(sqlite3_db_filename(store->writer.handle, "main")), O_RDONLY | O_CLOEXEC);
    return store->log >= 0 || error_set_errno(error, "cannot open its write-ahead log");
}

static bool open_database(Store *store, StoreAccess access, Error *error) {
    if (store->path == NULL)
        return open_temporary(store, error) && migrate(store, error);
    return access <= STORE_READ ? open_to_read(store, access, error) : open_to_write(store, access, error);
}

Store *store_open(const char *path, StoreAccess access, Error *error) {
    Store *store = memory_new(1, sizeof *store);
    store->path = path ? memory_copy_string(path) : NULL;
    store->claim = store->log = -1;
    pthread_mutex_init(&store->writer_lock, NULL);
    pthread_mutex_init(&store->reader_lock, NULL);
    pthread_mutex_init(&store->flush_lock, NULL);
    pthread_cond_init(&store->reader_returned, NULL);
    if (open_database(store, access, error))
        return store;
    error_format_context(error, "%s", path ? path : "the temporary database");
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (store == NULL)
        return;
    for (size_t i = 0; i < MOST_READERS; i++)
        sql_close(&store->readers[i]);
    sql_close(&store->writer);
    /* Last, because closing any descriptor of a file drops SQLite's locks on it. */
    if (store->claim >= 0)
        close(store->claim);
    if (store->log >= 0)
        close(store->log);
    free(store->path);
    free(store);
}

static Connection *borrow_reader(Store *store) {
    pthread_mutex_lock(&store->reader_lock);
    size_t index = 0;
    while (store->is_reader_lent[index]) {
        index = (index + 1) % MOST_READERS;
        if (index == 0)
            pthread_cond_wait(&store->reader_returned, &store->reader_lock);
    }
    store->is_reader_lent[index] = true;
    pthread_mutex_unlock(&store->reader_lock);
    Connection *reader = &store->readers[index];
    Error error;
    if (reader->handle == NULL && !open_reader(store, reader, &error))
        sql_fail(reader, error.message);
    return reader;
}

static void give_back(Store *store, Connection *connection) {
    connection->failed = connection->is_out_of_space = false;
    if (connection == &store->writer) {
        store->commit_count++;
        pthread_mutex_unlock(&store->writer_lock);
        return;
    }
    pthread_mutex_lock(&store->reader_lock);
    store->is_reader_lent[connection - store->readers] = false;
    pthread_cond_signal(&store->reader_returned);
    pthread_mutex_unlock(&store->reader_lock);
}

Connection *store_begin_read(Store *store) {
    if (store->path == NULL)
        return store_begin_write(store);
    Connection *reader = borrow_reader(store);
    sql_run(reader, "BEGIN");
    return reader;
}

Connection *store_begin_write(Store *store) {
    pthread_mutex_lock(&store->writer_lock);
    if (store->writer.handle == NULL)
        sql_fail(&store->writer, "it was opened for reading only");
    sql_run(&store->writer, "BEGIN IMMEDIATE");
    return &store->writer;
}

bool store_end(Store *store, Connection *connection, Error *error) {
    sql_reset(connection);
    sql_run(connection, "COMMIT");
    bool failed = connection->failed;
    if (failed) {
        error_format(error, "database: %s", connection->error.message);
        if (connection->handle && !sqlite3_get_autocommit(connection->handle))
            sqlite3_exec(connection->handle, "ROLLBACK", NULL, NULL, NULL);
    }
    if (connection->is_out_of_space) {
        store->full_until_ms = clock_ms() + FULL_FOR_MS;
        /* A log that has been copied back is written again from its start, and needs no new space. */
        sqlite3_wal_checkpoint(connection->handle, NULL);
    }
    give_back(store, connection);
    return !failed;
}

bool store_flush(Store *store, Error *error) {
    int64_t wanted = store->commit_count;
    bool is_flushed = true;
    pthread_mutex_lock(&store->flush_lock);
    if (store->log >= 0 && store->flushed_count < wanted) {
        int64_t covered = store->commit_count;
        is_flushed = fdatasync(store->log) == 0 || error_set_errno(error, "database: cannot sync");
        if (is_flushed)
            store->flushed_count = covered;
    }
    pthread_mutex_unlock(&store->flush_lock);
    return is_flushed;
}

bool store_is_full(Store *store) {
    return clock_ms() < store->full_until_ms;
}

int64_t store_size_bytes(Store *store) {
    Connection *connection = store_begin_read(store);
    int64_t size = sql_number(connection, "PRAGMA page_count") * sql_number(connection, "PRAGMA page_size");
    store_end(store, connection, &(Error){0});
    return size;
}

bool store_backup(Store *store, const char *path, Error *error) {
    if (access(path, F_OK) == 0)
        return error_set(error, "%s exists already", path);
    Connection *reader = borrow_reader(store);
    sql_run(reader, "VACUUM INTO ?", sql_string(path));
    bool is_copied = !reader->failed || error_set(error, "%s: %s", path, reader->error.message);
    give_back(store, reader);
    int copy = is_copied ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (is_copied && (copy < 0 || fsync(copy) != 0))
        is_copied = error_set_errno(error, "cannot sync %s", path);
    if (copy >= 0)
        close(copy);
    if (!is_copied)
        unlink(path);
    return is_copied;
}
