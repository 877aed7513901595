/* Whether this machine has what the validator needs, part by part. Unlike validator_new, it goes on past a
 * part that is missing. It starts the CUDA driver in this process, so it is not for a server. */
#pragma once

#include "base/arena.h"
#include "validator/validator.h"

typedef enum {
    CONDITION_GOOD,
    CONDITION_LIMITED, /* kassay works without it, but less well. */
    CONDITION_BROKEN,
} Condition;

typedef struct {
    const char *part;
    Condition condition;
    const char *detail;
    const char *remedy; /* NULL when it is good. */
} Checkup;

typedef struct {
    Arena *arena;
    Checkup *checkups;
    size_t count;
} Diagnosis;

/* Examines the toolkit, the driver, the cards and the sandbox. If none is broken, it then validates a kernel
 * that is known to be right. */
Diagnosis diagnosis_make(Arena *arena, const ValidatorOptions *options);

Condition diagnosis_worst(const Diagnosis *diagnosis);
