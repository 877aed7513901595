/* The files of a folder that may hold records. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char **paths;
    size_t count;
} Paths;

typedef struct {
    Paths sources; /* Each is one response. */
    Paths tables;  /* Each has many records, as the parts of a dataset do. */
} Folder;

/* Lists them in order of name, in subfolders too. It leaves out what is hidden, and what describes a dataset.
 */
bool folder_list(Arena *arena, const char *path, Folder *folder, Error *error);

bool path_is_source(const char *path);
bool path_is_csv(const char *path);
