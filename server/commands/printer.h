/* Results on standard output: JSON Lines, or for a terminal a table. A progress bar goes to standard error
 * when that is a terminal. For one thread at a time. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

typedef struct {
    bool is_table, is_feedback, has_bar, has_colour, is_bar_drawn;
    int columns;
    double started_ms, drawn_ms;
    int64_t printed, tiers[4], correct, errors, invalid;
    int64_t without_pytorch, provisional; /* Two kinds of unverified result, which the summary explains. */
} Printer;

/* `format` is "table", "jsonl", "feedback", or anything else to choose by where the output goes. */
Printer printer_start(const char *format);

/* Takes a result's JSON, on one line. */
void printer_result(Printer *printer, Text text);

/* Keeps the place of something that was not a record, and says why on standard error. `file` may be NULL. */
void printer_invalid(Printer *printer, const char *file, int64_t line, const char *message);

/* Cheap enough to call for every result. */
void printer_progress(Printer *printer, int64_t done, int64_t total);

void printer_erase_bar(Printer *printer);

/* Writes at most `width` characters, and gives their number. A record's control characters never reach the
 * terminal. */
int printer_put_safely(FILE *out, Text text, int width);

/* How many results are not `bar`, which is "gold" or "correct". */
int64_t printer_count_below(const Printer *printer, const char *bar);

/* Sums up. Fails when a record got no verdict, or the output could not be written. */
bool printer_finish(Printer *printer, Error *error);
