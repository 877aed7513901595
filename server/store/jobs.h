/* The work that the store holds, and the storing of its results. A job stays in the store until its result
 * replaces it, so whatever was running at a crash is simply done again. */
#pragma once

#include "server/store/filter.h"
#include "server/store/store.h"
#include "validator/validator.h"

typedef struct {
    int64_t key;    /* Never used twice. 0 for no job. */
    int64_t number; /* Of the candidate. */
    bool is_urgent, is_rerun;
    json_t *record;
    double taken_ms; /* Set by the queue. */
} Job;

/* A set of RunManner. */
static inline unsigned job_manner(const Job *job) {
    return (job->is_urgent ? RUN_URGENTLY : 0) | (job->is_rerun ? RUN_AFRESH : 0);
}

/* The first job of this urgency whose key is above `after`. The caller owns its record. */
bool store_next_job(Store *store, bool is_urgent, int64_t after, Job *job, Error *error);

bool store_count_jobs(Store *store, int64_t *count, int64_t *last_key, Error *error);

bool store_count_urgent_jobs(Store *store, int64_t *count, Error *error);

/* How many of the candidate's jobs have ended in a fault of the service; 0 once it has a verdict. */
bool store_count_faults(Store *store, int64_t number, int64_t *count, Error *error);

bool store_has_job(Store *store, int64_t number, bool *has_job, Error *error);

/* The last candidate of the batch that has a job, or 0. */
bool store_last_job_of_batch(Store *store, const char *batch, int64_t *number, Error *error);

/* Replaces the job with its result: `verdict`, or when that is NULL a fault of the service. A fault does not
 * displace an earlier verdict. When the job is gone, having been cancelled or finished already, nothing is
 * stored. */
bool store_finish(Store *store, const Job *job, const Verdict *verdict, const Error *fault, bool *is_stored,
                  Error *error);

/* Gives each of the candidates a job, unless it has one. */
bool store_add_jobs(Store *store, const int64_t *numbers, size_t count, bool is_urgent, int64_t *job_count,
                    Error *error);

bool store_cancel_batch(Store *store, const char *batch, int64_t *job_count, Error *error);

/* Applies the policy to the finished results that match, and counts them and those whose tier changed. */
bool store_retier(Store *store, const Filter *filter, const Policy *policy, int64_t *examined,
                  int64_t *changed, Error *error);
