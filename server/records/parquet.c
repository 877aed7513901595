#include "server/records/parquet.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/assets.h"
#include "base/memory.h"

enum {
    CHUNK_BYTES = 64 << 10
};

struct Parquet {
    pid_t process;  /* 0 once it has ended. */
    int socket;     /* Its standard output, and a writer's input. Unlike a pipe, it raises no SIGPIPE. */
    int complaints; /* Its standard error. */
};

static bool spawn(Parquet *parquet, const char *columns, int input, int output, Error *error) {
    const char *python = getenv("KASSAY_PARQUET_PYTHON");
    python = python && *python ? python : "python3";
    const char *script = asset_text("server/records/parquet.py").data;
    const char *words[] = {python, "-c", script, columns ? "write" : "read", columns, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, parquet->complaints, STDERR_FILENO);
    int status = posix_spawnp(&parquet->process, python, &actions, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    errno = status;
    return status == 0 ||
           error_set_errno(
               error,
               "Parquet and Arrow need a Python with pyarrow, which KASSAY_PARQUET_PYTHON may name: %s",
               python);
}

/* Waits for the converter, and gives its last words when it failed. */
static bool reap(Parquet *parquet, Error *error) {
    int status = 0;
    if (parquet->process)
        TEMP_FAILURE_RETRY(waitpid(parquet->process, &status, 0));
    parquet->process = 0;
    if (status == 0)
        return true;
    char words[400];
    off_t size = lseek(parquet->complaints, 0, SEEK_END) - (off_t)sizeof words;
    ssize_t count = pread(parquet->complaints, words, sizeof words, size > 0 ? size : 0);
    Text complaint =
        count > 0 ? text_trim((Text){words, (size_t)count}) : text_of("its converter was killed");
    return error_set(error, "Parquet: %.*s", TEXT_ARGS(complaint));
}

/* A converter that works says something at once: a writer the file's magic, and a reader its first rows. */
static bool await_output(Parquet *parquet, Error *error) {
    return TEMP_FAILURE_RETRY(recv(parquet->socket, &(char){0}, 1, MSG_PEEK)) > 0 || reap(parquet, error);
}

static Parquet *start(const char *columns, int file, Error *error) {
    Parquet *parquet = memory_new(1, sizeof *parquet);
    int ends[2] = {-1, -1};
    parquet->complaints = memfd_create("parquet", MFD_CLOEXEC);
    bool is_started =
        (parquet->complaints >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) ||
        error_set_errno(error, "cannot start the Parquet converter");
    parquet->socket = ends[0];
    is_started = is_started && spawn(parquet, columns, columns ? ends[1] : file, ends[1], error);
    if (ends[1] >= 0)
        close(ends[1]);
    if (is_started && await_output(parquet, error))
        return parquet;
    parquet_free(parquet);
    return NULL;
}

Parquet *parquet_writer(const char *columns, Error *error) {
    return start(columns, -1, error);
}

Parquet *parquet_reader(int file, Error *error) {
    if (lseek(file, 0, SEEK_SET) == 0)
        return start(NULL, file, error);
    error_format(error, "Parquet and Arrow cannot be read from a pipe; name the file");
    return NULL;
}

void parquet_free(Parquet *parquet) {
    if (parquet == NULL)
        return;
    if (parquet->process)
        kill(parquet->process, SIGKILL);
    reap(parquet, &(Error){0});
    if (parquet->socket >= 0)
        close(parquet->socket);
    if (parquet->complaints >= 0)
        close(parquet->complaints);
    free(parquet);
}

/* False at the end of the output. */
static bool receive(Parquet *parquet, Buffer *out) {
    size_t before = out->size;
    char *chunk = buffer_extend(out, CHUNK_BYTES);
    ssize_t size = TEMP_FAILURE_RETRY(read(parquet->socket, chunk, CHUNK_BYTES));
    buffer_truncate(out, before + (size > 0 ? (size_t)size : 0));
    return size > 0;
}

bool parquet_write(Parquet *parquet, Text lines, Buffer *out, Error *error) {
    while (lines.size > 0) {
        struct pollfd ready = {.fd = parquet->socket, .events = POLLIN | POLLOUT};
        if (TEMP_FAILURE_RETRY(poll(&ready, 1, -1)) < 0)
            return error_set_errno(error, "Parquet");
        if (ready.revents != POLLOUT && !receive(parquet, out))
            return reap(parquet, error) && error_set(error, "Parquet: its converter stopped early");
        ssize_t sent = send(parquet->socket, lines.data, lines.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        lines = text_slice(lines, sent > 0 ? (size_t)sent : 0, lines.size);
    }
    return true;
}

int parquet_output(const Parquet *parquet) {
    return parquet->socket;
}

bool parquet_finish(Parquet *parquet, Buffer *out, Error *error) {
    shutdown(parquet->socket, SHUT_WR);
    while (receive(parquet, out))
        continue;
    return reap(parquet, error);
}

bool parquet_recognises(Text start) {
    return text_starts_with(start, "PAR1") || text_starts_with(start, "ARROW1") ||
           text_starts_with(start, "\xFF\xFF\xFF\xFF");
}
