/* A stored candidate, loaded for a row of a dataset. */
#pragma once

#include <jansson.h>

#include "server/store/store.h"

/* A zeroed one is no candidate. */
typedef struct {
    int64_t number;
    json_t *facts;  /* See sql/facts.sql. */
    json_t *record; /* As it was stored. */
} Submission;

/* Declares a submission that is freed when its scope ends. */
#define SCOPED_SUBMISSION(name) Submission name __attribute__((cleanup(submission_free))) = {0}

/* The caller frees it, even on failure. The number 0 loads nothing. */
bool submission_load(Submission *submission, Store *store, int64_t number, Error *error);
void submission_free(Submission *submission);
