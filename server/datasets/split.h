/* Train and test sides that nothing leaks between. Candidates are joined into families by repair links and by
 * equal normalised sources, and a family's side follows from the seed and the least hash of its sources. So
 * it depends neither on ids nor on the order of arrival. */
#pragma once

#include "server/datasets/roster.h"

typedef struct {
    double test_share; /* 0 for no split. */
    int64_t seed;
    bool is_by_problem; /* All the responses to a problem or a prompt are one family too. */
} Split;

/* Sets `is_test` in a roster that has its sources and relatives. It takes 12 bytes for each candidate. */
void split_assign(Roster *roster, const Split *split);
