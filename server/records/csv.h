/* Tables as spreadsheets and pandas save them, through libcsv: RFC 4180 with commas, semicolons, tabs or
 * bars, and perhaps a title above the header. */
#pragma once

#include <jansson.h>

#include "server/records/input.h"
#include "server/records/shape.h"

typedef struct {
    Input *input;
    char delimiter;
    bool is_padded; /* The header has spaces after its delimiters, so those around a cell are not part of it.
                     */
    json_t *columns;
} Csv;

/* Looks among the first lines for a header that has a response's column, and takes the input up to its end.
 * Without one it takes nothing and gives false. */
bool csv_open(Csv *csv, Input *input, const Shaping *shaping);
void csv_close(Csv *csv);

/* Reads the next row that is not blank: its text, cut to just over RECORD_MOST_BYTES, and its cells as an
 * object of strings and chats. `*row` is NULL for a broken row, and `problem` says why. False at the end. */
bool csv_next(Csv *csv, Buffer *text, int64_t *line, json_t **row, Error *problem);
