#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"

bool file_read_descriptor(Arena *arena, int descriptor, size_t limit, Text *contents, Error *error) {
    SCOPED_BUFFER(bytes);
    char piece[16384];
    for (ssize_t size; (size = TEMP_FAILURE_RETRY(read(descriptor, piece, sizeof piece))) != 0;) {
        if (size < 0)
            return error_set_errno(error, "cannot read");
        if ((size_t)size > limit - bytes.size)
            return error_set(error, "larger than the limit of %zu bytes", limit);
        buffer_append(&bytes, (Text){piece, (size_t)size});
    }
    *contents = arena_text(arena, buffer_text(&bytes));
    return true;
}

bool file_read(Arena *arena, const char *path, size_t limit, Text *contents, Error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set_errno(error, "cannot open %s", path);
    bool was_read = file_read_descriptor(arena, descriptor, limit, contents, error);
    close(descriptor);
    return was_read || error_prefix(error, "%s", path);
}

bool file_write_descriptor(int descriptor, Text contents, Error *error) {
    while (contents.size > 0) {
        ssize_t size = TEMP_FAILURE_RETRY(write(descriptor, contents.data, contents.size));
        if (size < 0)
            return error_set_errno(error, "cannot write");
        contents = text_slice(contents, (size_t)size, contents.size);
    }
    return true;
}

bool file_write(const char *path, Text contents, Error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_set_errno(error, "cannot create %s", path);
    bool was_written = file_write_descriptor(descriptor, contents, error);
    if (close(descriptor) != 0 && was_written)
        was_written = error_set_errno(error, "cannot write");
    return was_written || error_prefix(error, "%s", path);
}

void file_make_folders(const char *path) {
    SCOPED_ARENA(arena);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(arena_string(&arena, (Text){path, (size_t)(slash - path)}), 0700);
}

const char *file_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int file_temporary(Error *error) {
    SCOPED_BUFFER(path);
    buffer_format(&path, "%s/kassay-XXXXXX", file_temporary_folder());
    int descriptor = mkostemp(path.data, O_CLOEXEC);
    if (descriptor < 0)
        error_format_errno(error, "cannot make a file in %s", file_temporary_folder());
    else
        unlink(path.data);
    return descriptor;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void file_remove_folder(const char *path) {
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
