#include "server/http/tokens.h"

#include <fcntl.h>
#include <nettle/memops.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/random.h"
#include "server/log.h"

enum {
    MOST_FILE_BYTES = 1 << 20,
    SECRET_BYTES = 32,
    HASH_DIGITS = sizeof(Sha256) - 1
};

typedef struct {
    Access access;
    const char *hash;
} Token;

struct Tokens {
    char *path;
    pthread_mutex_t lock;
    struct stat loaded; /* The file, when it was last read. */
    Arena arena;
    Token *items;
    size_t count;
};

static const char *const access_names[] = {"none", "read", "submit", "admin"};

const char *access_name(Access access) {
    return access_names[access];
}

static bool read_line(Tokens *tokens, Text line) {
    size_t space = text_find(line, 0, " ");
    Text hash = text_slice(line, space + 1, text_find(line, space + 1, " "));
    for (Access access = ACCESS_READ; access <= ACCESS_ADMIN && hash.size == HASH_DIGITS; access++) {
        if (text_is(text_slice(line, 0, space), access_names[access])) {
            *ARENA_PUSH(&tokens->arena, tokens->items, tokens->count) = (Token){access, hash.data};
            return true;
        }
    }
    return false;
}

static bool load(Tokens *tokens, Error *error) {
    struct stat now = {0};
    stat(tokens->path, &now);
    if (now.st_ino && now.st_ino == tokens->loaded.st_ino && now.st_size == tokens->loaded.st_size &&
        memcmp(&now.st_ctim, &tokens->loaded.st_ctim, sizeof now.st_ctim) == 0)
        return true;
    tokens->loaded = now;
    arena_free(&tokens->arena);
    tokens->items = NULL;
    tokens->count = 0;
    Text rest, line;
    if (!file_read(&tokens->arena, tokens->path, MOST_FILE_BYTES, &rest, error))
        return false;
    for (int number = 1; text_next_line(&rest, &line); number++) {
        line = text_trim(line);
        if (line.size > 0 && line.data[0] != '#' && !read_line(tokens, line)) {
            tokens->count = 0;
            return error_set(error, "%s:%d: expected SCOPE SHA256 NAME, as `kassay token` writes it",
                             tokens->path, number);
        }
    }
    return true;
}

Tokens *tokens_open(const char *path, Error *error) {
    Tokens *tokens = memory_new(1, sizeof *tokens);
    tokens->path = memory_copy_string(path);
    pthread_mutex_init(&tokens->lock, NULL);
    if (load(tokens, error))
        return tokens;
    tokens_free(tokens);
    return NULL;
}

void tokens_free(Tokens *tokens) {
    if (tokens == NULL)
        return;
    arena_free(&tokens->arena);
    free(tokens->path);
    free(tokens);
}

Access tokens_access(Tokens *tokens, Text token) {
    Sha256 hash = sha256_of(token);
    Error error;
    unsigned granted = 0;
    pthread_mutex_lock(&tokens->lock);
    if (!load(tokens, &error))
        log_message(LOG_LEVEL_ERROR, "tokens_unreadable", error.message);
    for (size_t i = 0; i < tokens->count; i++)
        granted |= (unsigned)memeql_sec(tokens->items[i].hash, hash.hex, HASH_DIGITS)
                   << tokens->items[i].access;
    pthread_mutex_unlock(&tokens->lock);
    Access access = ACCESS_ADMIN;
    while (access > ACCESS_NONE && !(granted >> access & 1))
        access--;
    return access;
}

const char *tokens_add(Arena *arena, const char *path, const char *scope, const char *name, Error *error) {
    if (strpbrk(name, "\r\n")) {
        error_format(error, "a token's name must be one line");
        return NULL;
    }
    char secret[SECRET_BYTES];
    random_secret(secret, sizeof secret);
    const char *token = arena_format(arena, "kassay_%s", sha256_of((Text){secret, sizeof secret}).hex);
    int file = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) {
        error_format_errno(error, "cannot write %s", path);
        return NULL;
    }
    char last = '\n';
    bool ends_line = pread(file, &last, 1, lseek(file, 0, SEEK_END) - 1) != 1 || last == '\n';
    const char *line = arena_format(arena, "%s%s %s %s\n", ends_line ? "" : "\n", scope,
                                    sha256_of(text_of(token)).hex, name);
    bool is_written = file_write_descriptor(file, text_of(line), error);
    close(file);
    return is_written ? token : NULL;
}
