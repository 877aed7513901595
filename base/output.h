/* A file that a command writes. It appears whole or not at all, so a failure leaves the old file, and it
 * never takes the place of something that the command reads. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef struct {
    int descriptor;
    char *path, *draft; /* `draft` is NULL for a device or a pipe, which is written directly. */
} Output;

/* Fails when `path` is the file `input` under any name, or one of the files that SQLite keeps beside it.
 * Either may be NULL. */
bool output_spares(const char *path, const char *input, Error *error);

/* Starts a draft beside `path`. On success, end with output_commit or output_discard. */
bool output_open(Output *output, const char *path, Error *error);
bool output_commit(Output *output, Error *error);
void output_discard(Output *output);

/* All three steps, for contents that are in memory. */
bool output_write(const char *path, Text contents, Error *error);
