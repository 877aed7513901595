/* The judge's end of a Python worker's socket. Nothing that a program's worker says is taken on trust, and
 * whatever goes wrong with it is a finding. Only a worker that has run no response can cause a fault of ours.
 */
#pragma once

#include "sandbox/message.h"
#include "validator/judge/python/messages.h"

/* A table of them ends with a null name. */
typedef struct {
    const char *name;
    RunStatus (*serve)(void *context, const json_t *details, Text blob);
} Ask;

/* Set the members up to `context`. */
typedef struct {
    Testbed *testbed;
    int socket;
    bool is_program;
    double allowed_ms; /* For each order, not counting the time that its asks take to serve. */
    void *context;     /* For its asks. */
    bool has_run;      /* Its first call is over, so being late is no longer down to compiling. */
    bool has_ended;
    double own_ms; /* How long its last order took, less its asks. */
    uint64_t window;
} Peer;

typedef struct {
    const char *name;
    const Field *fields;
    const void *details;
    Text blob;
} Order;

typedef struct {
    Arena *arena;
    const Field *fields;
    void *answer;
    const Ask *asks; /* NULL when none is legal. */
    Text blob;       /* What came with the answer. */
} Reply;

RunStatus peer_order(Peer *peer, Order order);
RunStatus peer_await(Peer *peer, Reply *reply);
RunStatus peer_ask(Peer *peer, Order order, Reply reply);

/* Answers an ask. It takes over the body. */
RunStatus peer_send(Peer *peer, json_t *body, Text blob);

/* Reads an ask's details, and reports those that are malformed. */
RunStatus peer_read(Peer *peer, Arena *arena, const Field *fields, const json_t *details, void *to);

/* Reports a message that kassay's own Python would not have sent. */
RunStatus peer_refuse(Peer *peer, const char *cause);

/* On a card, gives the worker the kernels that it times its operators with. */
RunStatus peer_send_harness(Peer *peer);
