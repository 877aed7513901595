/* Two accesses that race, and how findings word them. */
#pragma once

#include "validator/simt/watch/races.h"

typedef enum {
    CAUSE_NO_ORDER,
    CAUSE_MANY_WRITERS,
    CAUSE_NARROW_SCOPE,
    CAUSE_READ_ONLY_CACHE,
    CAUSE_NO_PROXY_FENCE,
    /* Present cards forgive these. */
    CAUSE_LANES_IN_STEP,
    CAUSE_LANES_MET,
    CAUSE_NO_ACQUIRE,
    CAUSE_PLAIN_FLAG,
    CAUSE_NO_PROXY_FENCE_FORGIVEN,
    CAUSE_NONE,
} Cause;

/* A running lane's access to one word. */
typedef struct {
    Request *request;
    uint32_t lane, word;
    Stamp stamp;
} WordAccess;

typedef struct {
    Cause cause;
    Stamp earlier;
    Event event; /* Who made that, or for a bulk copy who issued it. */
} Conflict;

INLINED bool cause_is_race(Cause cause) {
    return cause < CAUSE_LANES_IN_STEP;
}

/* Marks the access's value with a race, reports a race at once, or warns of what is forgiven. */
void conflict_taint(Machine *machine, const WordAccess *access, const Conflict *conflict);
_Noreturn void conflict_fail(Machine *machine, const WordAccess *access, const Conflict *conflict);
void conflict_warn(Machine *machine, const WordAccess *access, const Conflict *conflict);
