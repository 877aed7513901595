/* The one reader of records, for files, folders, standard input and the bodies of requests. It tells the
 * format from the bytes, holds one entry at a time, and goes on after whatever is wrong with one. */
#pragma once

#include "server/records/input.h"
#include "server/records/shape.h"

typedef struct RecordReader RecordReader;

/* Takes the input, and borrows the shaping. */
RecordReader *reader_of_input(Input *input, const Shaping *shaping);

/* Reads each file, each folder's source files or else its tables in order of name, and standard input for "-"
 * or no path at all. Fails at once for a path that cannot be read. */
RecordReader *reader_of_paths(const char *const *paths, size_t count, const Shaping *shaping, Error *error);

void reader_free(RecordReader *reader);

/* Fills a zeroed entry, which the caller frees. False at the end. */
bool reader_next(RecordReader *reader, Entry *entry);

/* The same, but it stops short of making records. `*object` is the caller's, and NULL when there is a
 * problem. */
bool reader_next_object(RecordReader *reader, Entry *entry, json_t **object);
