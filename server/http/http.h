/* The HTTP server. Each connection has a thread, so a request that waits for a verdict just sleeps until the
 * queue wakes it, and a slow one delays nobody else. routes.c lists what is served. */
#pragma once

#include "server/service.h"

/* The strings must outlive the server. All but `listen` may be NULL. */
typedef struct {
    const char *listen;
    const char *tokens_path;
    const char *allowed_hosts; /* With commas between. */
    const char *certificate_path, *key_path;
    bool has_tls_proxy;
    int64_t queue_limit, timeout_seconds;
} HttpOptions;

typedef struct Http Http;

/* Takes the port. Any address but loopback is refused without tokens and TLS. */
Http *http_new(const HttpOptions *options, Error *error);
bool http_start(Http *http, Service *service, Error *error);

/* Call it about once a second. */
void http_drop_stalled(Http *http);

/* Gives the requests in progress a moment to end. Drain the queue first, so that none is waiting. */
void http_stop(Http *http);
void http_free(Http *http);

/* With the port that was really taken. */
const char *http_url(const Http *http);
