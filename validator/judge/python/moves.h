/* Bytes on their way between the engine and the numbered buffers of a Python worker. On a card they pass
 * through a window that both processes map, and otherwise through the socket. */
#pragma once

#include "validator/judge/python/peer.h"

typedef struct {
    Piece piece;
    uint64_t address; /* Of the piece's first byte, on the engine. */
} Move;

typedef struct {
    Move *items;
    size_t count;
} Moves;

RunStatus moves_open_window(Peer *peer);
void moves_close_window(Peer *peer);

/* Adds all of a buffer. */
void moves_add(Arena *arena, Moves *moves, size_t buffer, uint64_t address, uint64_t bytes);

/* Neither may happen during a call of the testbed's. */
RunStatus moves_to_python(Peer *peer, Moves moves);
RunStatus moves_from_python(Peer *peer, Moves moves);
