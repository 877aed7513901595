/* The engine whose memory and card are those of the response's Python. Each operation is a message, and only
 * those with a result wait for an answer. */
#pragma once

#include "validator/engine/engine.h"

typedef struct {
    Engine engine; /* First, so that its functions can find the socket. */
    int socket;
} Remote;

Remote remote_of(int socket, int sm_count);
