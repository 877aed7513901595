/* A JSON object of any size, through a stream. One that exceeds the broker's message size is stored in parts,
 * and its message only names them. The C client has no object store, which would do the same. */
#pragma once

#include <jansson.h>

#include "server/fleet/broker.h"

enum {
    PARCEL_MOST_BYTES = 128 << 20
};

/* Names an order, its answer and their parts. It is random, so only who got the order can answer it. */
typedef struct {
    char hex[33];
} Ticket;

Ticket ticket_new(void);

/* The last word of the message's subject; empty when that is no ticket. */
Ticket ticket_of(const natsMsg *message);

typedef enum {
    PARCEL_OK,
    PARCEL_DELAYED, /* The broker is away or full, so another try may do. */
    PARCEL_BROKEN,
} ParcelStatus;

/* Returns when the broker has stored it. Each sets `has_parts` if it has, and else leaves that alone. */
ParcelStatus parcel_send(Broker *broker, const char *subject, const Ticket *ticket, const json_t *contents,
                         bool *has_parts, Error *error);

/* The caller owns the contents. */
ParcelStatus parcel_open(Broker *broker, const natsMsg *message, json_t **contents, bool *has_parts,
                         Error *error);

void parcel_drop_parts(Broker *broker, const Ticket *ticket);
