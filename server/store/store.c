#include "server/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/assets.h"
#include "base/clock.h"

enum {
    APPLICATION_ID = 0x4B617379, /* "Kasy" */
    MOST_READERS = 8,
    FULL_FOR_MS = 3000
};

struct Store {
    char *path; /* NULL for a temporary store, which has only its writer. */
    int claim;  /* The descriptor whose lock keeps other writers out. */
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

/* The migration that makes this version of the schema, from 1; or NULL. */
static const Asset *migration_to(int64_t version) {
    for (size_t i = 0; i < asset_count; i++)
        if (text_starts_with(text_of(asset_table[i].path), "migrations/") && --version == 0)
            return &asset_table[i];
    return NULL;
}

static bool check_schema(Connection *connection, StoreAccess access, Error *error) {
    int64_t application = sql_number(connection, "PRAGMA application_id");
    int64_t version = sql_number(connection, "PRAGMA user_version");
    bool is_empty = sql_number(connection, "SELECT count(*) FROM sqlite_master") == 0;
    if (connection->failed)
        return error_set(error, "%s", connection->error.message);
    if (is_empty && version == 0 && access == STORE_CREATE)
        return true;
    if (application != APPLICATION_ID)
        return error_set(error, "it is not a kassay database");
    if (migration_to(version) == NULL)
        return error_set(error, "it is from a newer kassay (schema %lld), and was left untouched",
                         (long long)version);
    if (access == STORE_READ && migration_to(version + 1))
        return error_set(error, "it is from an older kassay; run `kassay serve` on it once to update it");
    return true;
}

static bool migrate(Store *store, Error *error) {
    SCOPED_ARENA(arena);
    Connection *connection = store_begin_write(store);
    int64_t version = sql_number(connection, "PRAGMA user_version");
    for (const Asset *migration; (migration = migration_to(++version));) {
        sql_script(connection, migration->start);
        sql_script(connection, arena_format(&arena, "PRAGMA application_id = %d; PRAGMA user_version = %lld",
                                            APPLICATION_ID, (long long)version));
    }
    return store_end(store, connection, error);
}

static bool claim(Store *store, StoreAccess access, Error *error) {
    store->claim = open(store->path, O_RDWR | O_CLOEXEC | (access == STORE_CREATE ? O_CREAT : 0), 0666);
    if (store->claim < 0)
        return error_set_errno(error, "cannot open it");
    if (flock(store->claim, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(error, "another kassay is writing to it; stop that one, or use its HTTP routes");
    return error_set_errno(error, "cannot lock it");
}

static bool open_writer(Store *store, Error *error) {
    if (!sql_open(&store->writer, store->path ? store->path : "", SQLITE_OPEN_READWRITE, error))
        return false;
    sql_script(&store->writer, store->path
                                   ? "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                                     "PRAGMA journal_size_limit = 67108864; PRAGMA cache_size = -16384;"
                                     "PRAGMA wal_autocheckpoint = 4000"
                                   : "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
    return migrate(store, error);
}

static bool open_file(Store *store, StoreAccess access, Error *error) {
    if (access == STORE_READ && faccessat(AT_FDCWD, store->path, R_OK, 0) != 0)
        return error_set_errno(error, "cannot open it");
    if (access != STORE_READ && !claim(store, access, error))
        return false;
    /* Through a connection that cannot write, since closing any other may checkpoint. */
    Connection probe;
    bool is_ours =
        sql_open(&probe, store->path, SQLITE_OPEN_READONLY, error) && check_schema(&probe, access, error);
    sql_close(&probe);
    if (!is_ours || access == STORE_READ)
        return is_ours;
    if (!open_writer(store, error))
        return false;
    store->log =
        open(sqlite3_filename_wal(sqlite3_db_filename(store->writer.handle, "main")), O_RDONLY | O_CLOEXEC);
    return store->log >= 0 || error_set_errno(error, "cannot open its write-ahead log");
}

Store *store_open(const char *path, StoreAccess access, Error *error) {
    Store *store = memory_new(1, sizeof *store);
    store->path = path ? memory_copy_string(path) : NULL;
    store->claim = store->log = -1;
    pthread_mutex_init(&store->writer_lock, NULL);
    pthread_mutex_init(&store->reader_lock, NULL);
    pthread_mutex_init(&store->flush_lock, NULL);
    pthread_cond_init(&store->reader_returned, NULL);
    if (path ? open_file(store, access, error) : open_writer(store, error))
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
    if (reader->handle == NULL && !sql_open(reader, store->path, SQLITE_OPEN_READONLY, &error))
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
