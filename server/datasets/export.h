/* Making a dataset. export_new decides on the rows, and then each side of the split is read as a stream. */
#pragma once

#include "server/datasets/exclusion.h"
#include "server/datasets/kinds.h"
#include "server/datasets/split.h"

#define EXPORT_FORMATS "jsonl|csv|parquet"

/* What a user asks for, as flags or as a query. NULL stands for the default. */
typedef struct {
    const char *as, *format, *keep, *dedupe, *exclude_by, *test_share, *split_by, *seed;
} ExportWords;

typedef enum {
    DEDUPE_NONE,
    DEDUPE_EXACT,
    DEDUPE_NORMALISED,
} Dedupe;

typedef struct {
    const DatasetKind *kind;
    FileFormat format;
    bool keeps_all;
    Dedupe dedupe;
    Exclusion exclusion; /* The caller reads the set. */
    Split split;
} ExportOptions;

bool export_read_options(const ExportWords *words, ExportOptions *options, Error *error);

/* With every default filled in. */
json_t *export_options_json(const ExportOptions *options);

/* The file's ending, without its point. */
const char *export_format_name(FileFormat format);

typedef struct Export Export;

/* It borrows the store and the catalogue. */
Export *export_new(Store *store, Catalogue *catalogue, const Filter *filter, const ExportOptions *options,
                   Progress progress, Error *error);
void export_free(Export *dataset);

/* Begins a side's file. Without a split, all rows are on the train side. */
bool export_start(Export *dataset, bool is_test, Error *error);

/* Appends the file's next part, or nothing at its end. */
bool export_read(Export *dataset, Buffer *out, Error *error);

/* The rows of the file so far. */
int64_t export_row_count(const Export *dataset);

/* How many of the filter's matches gave no row so far, by reason. */
json_t *export_dropped(Export *dataset);
