/* Reports: a heading and some tables, drawn from JSON rows for a terminal, a document or a spreadsheet. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define REPORT_FORMATS "table|markdown|latex|csv|json"

typedef enum {
    REPORT_TABLE,
    REPORT_MARKDOWN,
    REPORT_LATEX,
    REPORT_CSV, /* All the tables as one, with a `section` column and unrounded numbers. */
    REPORT_JSON,
} ReportFormat;

bool report_format_read(const char *name, ReportFormat *format, Error *error);
const char *report_media_type(ReportFormat format);

typedef enum {
    CELL_TEXT,  /* An object becomes "m=64 n=32", and a boolean "yes" or nothing. */
    CELL_VALUE, /* A member of the row's `configuration`. */
    CELL_COUNT,
    CELL_FIGURE, /* Four significant digits. */
    CELL_FIXED,  /* Two digits after the point. */
    CELL_ERROR,  /* With an exponent. */
} CellStyle;

/* A list of columns ends with a zeroed one. */
typedef struct {
    const char *member, *heading;
    CellStyle style;
} ReportColumn;

/* One without rows is left out. */
typedef struct {
    const char *title;
    const char *note; /* Or NULL. */
    const ReportColumn *columns;
    const json_t *rows;
} ReportTable;

typedef struct {
    const json_t *json; /* All that the tables show, and more. */
    const char *title, *summary;
    const ReportTable *tables;
    size_t table_count;
} Report;

void report_write(const Report *report, ReportFormat format, Buffer *out);
