/* What one case adds to a candidate's correctness, whichever reference it was held to. */
#pragma once

#include <stdbool.h>

/* A wrong case still earns up to half, by its share of right elements, so a near miss outranks garbage. */
static inline double case_credit(bool passed, double share_right) {
    const double credit_of_near_miss = 0.5;
    return passed ? 1 : credit_of_near_miss * share_right;
}
