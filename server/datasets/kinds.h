/* The kinds of dataset: their columns, and how each makes a row from one or two candidates. */
#pragma once

#include "server/datasets/writer.h"
#include "server/store/store.h"
#include "validator/task/catalogue.h"

#define DATASET_KINDS "sft|repair|preference|kernelbot|ptx-pairs|results"

typedef struct {
    int64_t number;
    json_t *facts;  /* See sql/facts.sql. */
    json_t *record; /* As it was stored. */
} Submission;

/* A row in the making. */
typedef struct {
    Store *store;
    Catalogue *catalogue;
    Arena *arena;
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
