#include "server/records/folder.h"

#include <fnmatch.h>
#include <fts.h>
#include <string.h>

#define COMPRESSED "?(.gz|.zst|.bz2|.xz)"

/* Patterns of fnmatch's. */
static const char sources[] = "*.@(cu|cuh|cpp|py|md)";
static const char csv_tables[] = "*.@(csv|tsv)" COMPRESSED;
static const char tables[] = "*.@(csv|tsv|json|jsonl|ndjson|parquet|pq|arrow|feather|ipc)" COMPRESSED;
/* What the Hugging Face Hub, `datasets` and kassay's own exports put beside the data. */
static const char companions[] =
    "@(.*|README.md|dataset_@(info|infos|dict).json|state.json|cache-*.arrow|*.card.md|*.manifest.json)";

static bool matches(const char *pattern, const char *path) {
    return path && fnmatch(pattern, basename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool path_is_source(const char *path) {
    return matches(sources, path);
}

bool path_is_csv(const char *path) {
    return matches(csv_tables, path);
}

static int compare_names(const FTSENT **left, const FTSENT **right) {
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

bool folder_list(Arena *arena, const char *path, Folder *folder, Error *error) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (walk == NULL)
        return error_set_errno(error, "cannot read %s", path);
    bool is_listed = true;
    for (FTSENT *found; is_listed && (found = fts_read(walk));) {
        Paths *kind = path_is_source(found->fts_name)    ? &folder->sources
                      : matches(tables, found->fts_name) ? &folder->tables
                                                         : NULL;
        if (found->fts_level > 0 && matches(companions, found->fts_name))
            fts_set(walk, found, FTS_SKIP);
        else if (found->fts_info == FTS_DNR)
            is_listed = error_set(error, "cannot read %s: %s", found->fts_path, strerror(found->fts_errno));
        else if (kind && (found->fts_info == FTS_F || found->fts_info == FTS_SLNONE))
            *ARENA_PUSH(arena, kind->paths, kind->count) = arena_string(arena, text_of(found->fts_path));
    }
    fts_close(walk);
    return is_listed;
}
