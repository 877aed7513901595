/* What a route's handler works with: the request, and the ways to answer it. */
#pragma once

#include <microhttpd.h>

#include "server/http/body.h"
#include "server/http/claims.h"
#include "server/http/http.h"
#include "server/http/tokens.h"
#include "server/records/shape.h"

typedef struct {
    unsigned status;
    struct MHD_Response *response; /* NULL for no reply yet. */
} Reply;

typedef struct {
    const char *name, *value;
} Parameter;

typedef struct {
    struct MHD_Connection *connection;
    const HttpOptions *options;
    Service *service;
    Claims *claims;
    Arena arena; /* Lasts until the reply has been sent. */
    Access access;
    const char *subject; /* What the route's {id} or {name} matched. */
    Parameter *parameters;
    size_t parameter_count;
    Body body;
} Request;

/* The last value of a query parameter, or a header's; or NULL. */
const char *request_parameter(const Request *request, const char *name);
const char *request_header(const Request *request, const char *name);

/* Each reads query parameters, and fails with a message for the client. The caller frees the shaping either
 * way. */
bool request_deadline(const Request *request, double default_seconds, double *deadline_ms, Error *error);
bool request_filter(Request *request, Filter *filter, Error *error);
bool request_shaping(const Request *request, Shaping *shaping, Error *error);

/* Whether the client has hung up, and will see no reply. */
bool request_is_abandoned(const Request *request);

/* Turns the connection's inactivity timeout off while the silence is ours, and on again. */
void request_hold_timeout(const Request *request, bool is_held);

Reply reply_bytes(unsigned status, const char *type, Text bytes);
Reply reply_text(Text text);
Reply reply_json_text(unsigned status, Text json);

/* Takes the value. */
Reply reply_json(unsigned status, json_t *value);

/* An RFC 9457 problem. `code` names the cause for programs, and the format for people. */
Reply reply_problem(unsigned status, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
Reply reply_bad_parameter(const Error *error);

/* For a fault of ours: 507 when the disk is full, else 500. */
Reply reply_fault(const Request *request, const Error *error);

Reply reply_with_header(Reply reply, const char *name, const char *value);

/* Appends the next part of a streamed reply, or nothing at its end. A failure cuts the connection, so that
 * the client cannot take a part for the whole. It may sleep. */
typedef bool StreamSource(Request *request, void *state, Buffer *out, Error *error);

/* `state` should be in the request's arena. */
Reply reply_stream(Request *request, const char *type, StreamSource *source, void *state);

/* For a state that holds more than memory. `release` is called however the reply ends. */
Reply reply_owned_stream(Request *request, const char *type, StreamSource *source, void *state,
                         void (*release)(void *state));
