/* The server's socket. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    int socket;
    const char *address; /* "127.0.0.1:8080" or "[::1]:8080", with the port that was taken. */
} Listener;

/* `address` is HOST:PORT, or PORT for loopback. `lacking`, unless NULL, is what the server would need to
 * listen anywhere else. */
bool listener_open(Listener *listener, Arena *arena, const char *address, const char *lacking, Error *error);

/* Whether a host's name or literal address, without a port, means this machine to every resolver. */
bool host_is_loopback(const char *host);

/* The host of "HOST:PORT" or "[HOST]:PORT", without brackets. `*port` is NULL when there is none. */
const char *host_of(Arena *arena, const char *address, const char **port);
