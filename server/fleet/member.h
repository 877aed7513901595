/* A worker's side of a fleet: it pulls orders for its targets, validates them and answers. An order is
 * acknowledged only once the broker has its answer, so a worker may die at any moment. */
#pragma once

#include "server/fleet/broker.h"
#include "validator/validator.h"

typedef struct Member Member;

enum {
    MEMBER_BEAT_MS = 500
};

typedef struct {
    BrokerOptions broker;
    const char *name;
    const char *targets; /* Separated by commas, or "all". NULL for the validator's and its cards' own. */
    int jobs;
} MemberOptions;

Member *member_start(const MemberOptions *options, Validator *validator, Error *error);

/* Tells the server that it lives, and the broker that its orders are in hand. It is due every MEMBER_BEAT_MS.
 * Fails when the broker has shut it out for good. */
bool member_beat(Member *member, Error *error);

/* Takes no more orders, and lets those in hand finish until `deadline_ms`. False when some have not: they go
 * to other workers, and the member cannot be freed. */
bool member_drain(Member *member, double deadline_ms);
void member_free(Member *member);
