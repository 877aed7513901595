/* JSON objects as a table on standard output. */
#pragma once

#include <jansson.h>

/* A list of headings ends with a zeroed one. */
typedef struct {
    const char *title, *member;
    int width;    /* Negative for text, which is set to the left and cut to fit. */
    int decimals; /* Of a number. */
} Heading;

void columns_print_titles(const Heading *headings);

/* What the object lacks is a dash. */
void columns_print_row(const Heading *headings, const json_t *object);
