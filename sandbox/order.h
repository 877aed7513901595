/* What the server tells a nursery, one datagram each. Nothing is answered, so the server never waits on a
 * fork. */
#pragma once

#include <stdint.h>

/* The descriptor on which a nursery hears orders, and a worker messages. */
enum {
    INHERITED_SOCKET = 3
};

typedef struct {
    enum {
        ORDER_START,
        ORDER_END
    } verb; /* ORDER_START comes with the worker's socket. */
    int role;
    uint64_t worker; /* The server's number for it. Process ids stay in the nursery, which reaps them. */
} Order;
