#include "validator/pytorch/interpreter.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/assets.h"
#include "base/file.h"

static const char asset_folder[] = "validator/pytorch/python/";

static bool unpack(Arena *arena, const char *package, Error *error) {
    if (mkdir(package, 0700) != 0)
        return error_set_errno(error, "cannot make %s", package);
    for (const Asset *asset = asset_table; asset < asset_table + asset_count; asset++) {
        if (!text_starts_with(text_of(asset->path), asset_folder))
            continue;
        const char *path = arena_format(arena, "%s/%s", package, asset->path + strlen(asset_folder));
        if (!file_write(path, asset_contents(asset), error))
            return false;
    }
    return true;
}

bool become_python(const char *interpreter, const char *folder, const char *toolkit_root, Error *error) {
    SCOPED_ARENA(arena);
    /* A folder of its own goes on Python's path, so that workers cannot read each other's beside it. */
    const char *library = arena_format(&arena, "%s/library", folder);
    if (mkdir(library, 0700) != 0 || chdir(library) != 0)
        return error_set_errno(error, "cannot make %s", library);
    if (!unpack(&arena, "kassay_workers", error))
        return false;
    const char *arguments[] = {interpreter, "-B", "-m", "kassay_workers.main", folder, toolkit_root, NULL};
    execvp(interpreter, (char *const *)arguments);
    return error_set_errno(error, "cannot run %s", interpreter);
}
