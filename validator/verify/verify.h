/* Evidence that a task judges well: honest kernels pass it, and faulty ones fail. Each of them is a record
 * that goes through validator_run, as a model's response would. */
#pragma once

#include "validator/validator.h"

typedef struct {
    bool mutants; /* Also try the baseline's mutants, which are reported and decide nothing. */
    int jobs;     /* How many threads to use; 0 is the caller's alone. */
} VerifyOptions;

/* The task need not be in the catalogue. A probe that gets no verdict, as when the reference does not
 * compile, has not held. The report has:
 *
 *   task, passed
 *   reason    why it did not pass, or null
 *   probes    each with `name`, `must` ("pass" or "fail"), `held` and `detail`
 *   mutants   `killed`, `invalid` (those that do not compile) and `survivors`; or null */
json_t *task_verify(Validator *validator, const Task *task, VerifyOptions options);
