/* The kinds of dataset: their columns, and how each makes a row from one or two candidates. */
#pragma once

#include "server/datasets/question.h"
#include "server/datasets/writer.h"

#define DATASET_KINDS "sft|repair|preference|kernelbot|ptx-pairs|results"

/* A row in the making. */
typedef struct {
    QuestionSources sources;
    Submission own, other; /* `other` is the broken or the rejected response of a pair. */
    const char *reason;    /* Why `own` is preferred. */
    json_t *values;        /* Starts as the facts of `own`. */
    const char *dropped;   /* Set instead, when there can be no row. */
} Row;

typedef enum {
    PAIRING_NONE,
    PAIRING_REPAIR,
    PAIRING_PREFERENCE,
} Pairing;

typedef struct {
    const char *name, *summary;
    Pairing pairing;
    bool keeps_all; /* By default. */
    const Column *columns;
    bool (*fill)(Row *row, Error *error);
} DatasetKind;

/* NULL for an unknown name. */
const DatasetKind *dataset_kind(const char *name);
