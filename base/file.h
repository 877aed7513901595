/* Whole files, in and out. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Reads to the end, and fails past `limit` bytes. The contents are followed by a NUL. */
bool file_read(Arena *arena, const char *path, size_t limit, Text *contents, Error *error);
bool file_read_descriptor(Arena *arena, int descriptor, size_t limit, Text *contents, Error *error);

/* Creates or replaces the file. */
bool file_write(const char *path, Text contents, Error *error);
bool file_write_descriptor(int descriptor, Text contents, Error *error);

/* Makes the folders that a file's path names, for their owner alone, as far as it can. */
void file_make_folders(const char *path);

/* $TMPDIR, or else /tmp. */
const char *file_temporary_folder(void);

/* A file there that has no name, and so goes when it is closed. -1 on failure. */
int file_temporary(Error *error);

/* Removes a folder with all that is in it, as far as it can. It follows no link. */
void file_remove_folder(const char *path);
