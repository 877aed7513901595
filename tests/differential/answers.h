/* What a card answered, and how the interpreter is held to it. */
#pragma once

#include <stdio.h>

#include "tests/differential/probe.h"

/* results[i] belongs to probes->items[i], and is NULL when the card did not run it. */
typedef struct {
    const char *card;
    uint64_t **results;
} Answers;

/* False when there is no card. A probe that the card refuses is reported, and the others still run. */
bool answers_from_card(Arena *arena, const Probes *probes, Answers *answers, Error *error);

/* Every answer, in a file of some megabytes, for looking into differences away from the card. */
bool answers_save(const Probes *probes, const Answers *answers, const char *path, Error *error);
bool answers_load(Arena *arena, const Probes *probes, const char *path, Answers *answers, Error *error);

/* Counts of probes. One without an answer still fails if the interpreter cannot run it. */
typedef struct {
    size_t agreed, failed;
    size_t unanswered;
    size_t too_new; /* Unanswered because sm_90a lacks the form. */
} Tally;

/* Both print the probes that fail or are unanswered. */
Tally answers_compare(const Probes *probes, const Answers *answers);
Tally answers_compare_digest(const Probes *probes, Text digest);

/* A line for each probe: a hash of its results, or a sample of them if it is approximate. */
void answers_print_digest(const Probes *probes, const Answers *answers, FILE *file);
