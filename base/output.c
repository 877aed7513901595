#include "base/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"

/* The path with its links resolved, even if its last part does not exist yet. */
static const char *resolve(Arena *arena, const char *path) {
    char resolved[PATH_MAX];
    if (realpath(path, resolved))
        return arena_string(arena, text_of(resolved));
    const char *name = basename(path);
    const char *folder = arena_format(arena, "%.*s.", (int)(name - path), path);
    return realpath(folder, resolved) ? arena_format(arena, "%s/%s", resolved, name) : path;
}

static bool is_same_file(Arena *arena, const char *left, const char *right) {
    struct stat one, other;
    if (stat(left, &one) == 0 && stat(right, &other) == 0)
        return S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
    return strcmp(resolve(arena, left), resolve(arena, right)) == 0;
}

bool output_spares(const char *path, const char *input, Error *error) {
    static const char *const endings[] = {"", "-wal", "-shm", "-journal"};
    SCOPED_ARENA(arena);
    for (size_t i = 0; path && input && i < COUNT_OF(endings); i++)
        if (is_same_file(&arena, path, arena_format(&arena, "%s%s", resolve(&arena, input), endings[i])))
            return error_set(error, "writing %s would destroy %s, which this command reads", path, input);
    return true;
}

bool output_open(Output *output, const char *path, Error *error) {
    SCOPED_ARENA(arena);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    *output = (Output){.descriptor = -1, .path = memory_copy_string(resolve(&arena, path))};
    if (exists && !S_ISREG(old.st_mode)) {
        output->descriptor = open(path, O_WRONLY | O_CLOEXEC);
    } else if (!exists || access(path, W_OK) == 0) {
        uint32_t secret;
        random_secret(&secret, sizeof secret);
        output->draft =
            memory_copy_string(arena_format(&arena, "%s.%08" PRIx32 ".part", output->path, secret));
        output->descriptor =
            open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777 : 0666);
    }
    if (output->descriptor >= 0)
        return true;
    error_format_errno(error, "cannot create %s", path);
    output_discard(output);
    return false;
}

bool output_commit(Output *output, Error *error) {
    bool is_whole =
        output->draft == NULL || (fsync(output->descriptor) == 0 && rename(output->draft, output->path) == 0);
    if (!is_whole)
        error_format_errno(error, "cannot write %s", output->path);
    output_discard(output);
    return is_whole;
}

void output_discard(Output *output) {
    if (output->descriptor >= 0) {
        close(output->descriptor);
        if (output->draft)
            unlink(output->draft);
    }
    free(output->path);
    free(output->draft);
    *output = (Output){.descriptor = -1};
}

bool output_write(const char *path, Text contents, Error *error) {
    Output output;
    if (!output_open(&output, path, error))
        return false;
    if (file_write_descriptor(output.descriptor, contents, error))
        return output_commit(&output, error);
    output_discard(&output);
    return error_prefix(error, "%s", path);
}
