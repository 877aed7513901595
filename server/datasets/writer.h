/* Rows with fixed columns, as JSON Lines, CSV or Parquet. */
#pragma once

#include <jansson.h>

#include "server/records/parquet.h"

typedef enum {
    COLUMN_TEXT, /* Empty rather than null: a reader that guesses types from the first rows needs that. */
    COLUMN_INTEGER,
    COLUMN_REAL,
    COLUMN_TRUTH,
    COLUMN_TIME,
    COLUMN_MESSAGES, /* A list of `role` and `content`. */
} ColumnType;

/* A list of columns ends with a zeroed one. */
typedef struct {
    const char *name;
    ColumnType type;
    const char *meaning;
} Column;

/* As Arrow and Hugging Face spell it, or "messages". */
const char *column_type_name(ColumnType type);

typedef enum {
    FILE_JSONL,
    FILE_CSV,
    FILE_PARQUET,
} FileFormat;

typedef struct {
    FileFormat format;
    const Column *columns;
    Parquet *parquet;
    Buffer lines; /* On their way to `parquet`. */
} Writer;

/* Each appends the bytes that are ready. The caller frees the writer, even on failure. */
bool writer_start(Writer *writer, FileFormat format, const Column *columns, Buffer *out, Error *error);

/* Takes from `values` the members that are columns. */
bool writer_add(Writer *writer, const json_t *values, Buffer *out, Error *error);
bool writer_finish(Writer *writer, Buffer *out, Error *error);

/* Leaves the writer zeroed. */
void writer_free(Writer *writer);
