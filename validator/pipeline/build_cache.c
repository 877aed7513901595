/* A file is one line of JSON, with the body and the blobs' sizes, and then the blobs. */
#include "validator/pipeline/build_cache.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"

#define MOST_BYTES (1LL << 30)

static const char *folder_of(Arena *arena) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && cache[0] == '/')
        return arena_format(arena, "%s/kassay/builds", cache);
    return home && home[0] == '/' ? arena_format(arena, "%s/.cache/kassay/builds", home) : NULL;
}

/* Another build of kassay has other stand-ins, and may speak to its programs otherwise. */
static const char *path_of(Arena *arena, const char *folder, const Sha256 *key) {
    struct stat self = {0};
    stat("/proc/self/exe", &self);
    const char *whole =
        arena_format(arena, "%s %lld %lld", key->hex, (long long)self.st_mtime, (long long)self.st_size);
    return arena_format(arena, "%s/%s", folder, sha256_of(text_of(whole)).hex);
}

bool build_cache_get(const Sha256 *key, Arena *arena, Message *build) {
    const char *folder = folder_of(arena), *path = folder ? path_of(arena, folder, key) : NULL;
    Text rest, line;
    Error ignored;
    if (path == NULL || !file_read(arena, path, MESSAGE_MOST_BYTES, &rest, &ignored) ||
        !text_next_line(&rest, &line))
        return false;
    json_auto_t *head = json_parse(line, &ignored);
    for (size_t i = 0; i < MESSAGE_BLOBS; i++) {
        size_t size = (size_t)json_integer_value(json_array_get(head, i + 1));
        if (size > rest.size)
            return false;
        build->blobs[i] = arena_text(arena, text_slice(rest, 0, size));
        rest = text_slice(rest, size, rest.size);
    }
    utimensat(AT_FDCWD, path, NULL, 0);
    build->body = json_incref(json_array_get(head, 0));
    return build->body != NULL;
}

typedef struct {
    const char *path;
    struct stat status;
} Kept;

static int compare_newest_first(const void *left, const void *right) {
    time_t left_time = ((const Kept *)left)->status.st_mtime,
           right_time = ((const Kept *)right)->status.st_mtime;
    return (left_time < right_time) - (left_time > right_time);
}

static void trim(Arena *arena, const char *folder) {
    glob_t files;
    if (glob(arena_format(arena, "%s/*", folder), GLOB_NOSORT, NULL, &files) != 0)
        return;
    Kept *kept = ARENA_ARRAY(arena, Kept, files.gl_pathc);
    for (size_t i = 0; i < files.gl_pathc; i++)
        stat(kept[i].path = files.gl_pathv[i], &kept[i].status);
    qsort(kept, files.gl_pathc, sizeof *kept, compare_newest_first);
    long long bytes = 0;
    for (size_t i = 0; i < files.gl_pathc; i++)
        if ((bytes += kept[i].status.st_size) > MOST_BYTES)
            unlink(kept[i].path);
    globfree(&files);
}

void build_cache_put(const Sha256 *key, const Message *build) {
    SCOPED_ARENA(arena);
    const char *folder = folder_of(&arena);
    if (folder == NULL)
        return;
    json_auto_t *head = json_pack("[O]", build->body);
    for (size_t i = 0; i < MESSAGE_BLOBS; i++)
        json_array_append_new(head, json_integer((json_int_t)build->blobs[i].size));
    SCOPED_BUFFER(contents);
    json_append(&contents, head);
    buffer_append_char(&contents, '\n');
    for (size_t i = 0; i < MESSAGE_BLOBS; i++)
        buffer_append(&contents, build->blobs[i]);

    const char *path = path_of(&arena, folder, key), *partial = arena_format(&arena, "%s.%d", path, gettid());
    Error ignored;
    file_make_folders(path);
    if (!file_write(partial, buffer_text(&contents), &ignored) || rename(partial, path) != 0)
        unlink(partial);
    trim(&arena, folder);
}
