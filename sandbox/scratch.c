#include "sandbox/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define PREFIX "kassay-scratch-"

/* Gives a descriptor that holds the folder, or -1 if it is held already, gone, or another user's. */
static int take_lock(const char *path) {
    struct stat status;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return -1;
    if (flock(folder, LOCK_EX | LOCK_NB) == 0 && fstat(folder, &status) == 0 && status.st_nlink > 0 &&
        status.st_uid == geteuid())
        return folder;
    close(folder);
    return -1;
}

static void remove_abandoned(const char *parent) {
    SCOPED_ARENA(arena);
    DIR *listing = opendir(parent);
    if (listing == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (!text_starts_with(text_of(entry->d_name), PREFIX))
            continue;
        const char *path = arena_format(&arena, "%s/%s", parent, entry->d_name);
        int lock = take_lock(path);
        if (lock >= 0) {
            file_remove_folder(path);
            close(lock);
        }
    }
    closedir(listing);
}

bool scratch_make(Scratch *scratch, Error *error) {
    SCOPED_ARENA(arena);
    char parent[PATH_MAX];
    if (realpath(file_temporary_folder(), parent) == NULL)
        return error_set_errno(error, "cannot use the temporary folder %s", file_temporary_folder());
    remove_abandoned(parent);
    /* Another kassay may take a new folder for abandoned before it is locked. Where the file system has no
     * locks, the folder goes without one, and nobody can take it. */
    do {
        char *path = arena_format(&arena, "%s/" PREFIX "XXXXXX", parent);
        if (mkdtemp(path) == NULL)
            return error_set_errno(error, "cannot make a folder in %s", parent);
        snprintf(scratch->path, sizeof scratch->path, "%s", path);
        errno = 0;
        scratch->lock = take_lock(path);
    } while (scratch->lock < 0 && (errno == EWOULDBLOCK || access(scratch->path, F_OK) != 0));
    return true;
}

void scratch_remove(Scratch *scratch) {
    if (scratch->path[0] == '\0')
        return;
    file_remove_folder(scratch->path);
    if (scratch->lock >= 0)
        close(scratch->lock);
    scratch->path[0] = '\0';
}
