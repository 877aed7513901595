/* What the server and its workers say to each other: a JSON object and a few blobs, over a stream socket.
 *
 * A frame is the sizes of its parts as 32-bit numbers, the JSON, and the blobs. The receiver treats the
 * sender as compromised: it checks the sizes before it allocates, and never waits past its deadline. */
#pragma once

#include <jansson.h>
#include <math.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

enum {
    MESSAGE_BLOBS = 12,
    MESSAGE_MOST_JSON_BYTES = 48 << 20,
    MESSAGE_MOST_BYTES = 192 << 20,
};

/* Deadlines are times of clock_ms(). */
#define NO_DEADLINE INFINITY

typedef struct {
    json_t *body;
    Text blobs[MESSAGE_BLOBS];
} Message;

typedef enum {
    MESSAGE_OK,
    MESSAGE_LATE,   /* The deadline passed. */
    MESSAGE_FAILED, /* The other side has gone, or sent something malformed. */
} MessageStatus;

MessageStatus message_send(int socket, const Message *message, double deadline_ms, Error *error);

/* Appends the bytes that message_send would send for a body without blobs. */
void message_frame(Buffer *frame, const json_t *body);

/* The blobs, each followed by a NUL, live in `arena`. The caller owns the body, which is NULL after a
 * failure. */
MessageStatus message_receive(int socket, Arena *arena, Message *message, double deadline_ms, Error *error);

/* For a worker, which trusts the server: sends it a message, whose body it takes over, and receives the
 * reply. */
bool message_ask(int socket, Message ask, Arena *arena, Message *reply, Error *error);

/* About the bytes that sending it takes. */
size_t message_size(const Message *message);
