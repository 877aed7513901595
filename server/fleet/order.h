/* What a fleet's server asks of a worker, and what it believes of the answer.
 *
 *   order    record, with its target and any user's task written out; afresh
 *   answer   worker, and then either result, source and ptx, or error */
#pragma once

#include "base/hash.h"
#include "validator/task/target.h"
#include "validator/validator.h"

enum {
    ORDER_MOST_TRIES = 3,
    WORKER_MOST_NAME_BYTES = 128
};

typedef struct {
    json_t *body; /* Owned. */
    const Target *target;
    bool is_urgent;
    Sha256 task; /* Empty unless the record names one. */
} Order;

/* The record's own target, or else the validator's. NULL for one that is unknown. */
const Target *order_target(const Validator *validator, const json_t *record);

/* `manner` is a set of RunManner. Fails for a record that the validator does not admit. */
bool order_make(Validator *validator, const json_t *record, unsigned manner, Order *order, Error *error);

/* `verdict`, or `fault` when that is NULL. */
json_t *answer_make(const char *worker, const Verdict *verdict, const Error *fault);

typedef enum {
    ANSWER_VERDICT, /* With this server's policy applied. The caller frees it. */
    ANSWER_FAULT,   /* The workers gave up, and the error says why. */
    ANSWER_REFUSED, /* It is malformed, contradicts itself, or is for another order. */
} AnswerKind;

AnswerKind answer_read(const Order *order, const Policy *policy, json_t *answer, Verdict *verdict,
                       Error *error);
