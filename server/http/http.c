/* libmicrohttpd calls `on_request` once for the headers, once for each piece of the body, and once at its
 * end. */
#include "server/http/http.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "server/http/guard.h"
#include "server/http/listener.h"
#include "server/http/routes.h"
#include "server/http/watchdog.h"
#include "server/log.h"

enum {
    MOST_CONNECTIONS = 4096,
    THREAD_STACK_BYTES = 2 << 20,
    CONNECTION_BUFFER_BYTES = 128 << 10,
    MOST_PEM_BYTES = 1 << 20,
    /* Past `timeout_seconds`, an upload must have kept up this rate. */
    LEAST_BYTES_PER_SECOND = 16 << 10,
    /* A client that is still sending may never see a refusal, so this much of a refused body is read first.
     */
    MOST_DISCARDED_BYTES = 64 << 20,
    MOST_IGNORED_BODY_BYTES = 1024,
    STOP_GRACE_MS = 2000
};

static const char content_security_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct Http {
    HttpOptions options;
    Arena arena;
    Listener listener;
    const char *url;
    Text certificate, key;
    Tokens *tokens;
    Claims *claims;
    Watchdog *watchdog;
    Service *service;
    struct MHD_Daemon *daemon;
    atomic_int exchange_count;
};

typedef struct {
    Request request;
    const Route *route;
    Reply refusal; /* Sent in place of the route's reply. */
    uint64_t discarded;
    double started_ms;
} Exchange;

static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *name,
                                     const char *value) {
    (void)kind;
    Request *request = context;
    if (*name)
        *ARENA_PUSH(&request->arena, request->parameters, request->parameter_count) =
            (Parameter){name, value ? value : ""};
    return MHD_YES;
}

static uint64_t declared_size(const Request *request) {
    const char *length = request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? strtoull(length, NULL, 10) : 0;
}

static Reply check_size(const Route *route, uint64_t size) {
    uint64_t limit = route->most_body_bytes ? route->most_body_bytes : MOST_IGNORED_BODY_BYTES;
    if (size <= limit)
        return (Reply){0};
    return reply_problem(MHD_HTTP_CONTENT_TOO_LARGE, "too_large",
                         "the body is larger than the limit of %" PRIu64 " bytes for %s", limit, route->path);
}

static Exchange *begin_exchange(Http *http, struct MHD_Connection *connection, const char *method,
                                const char *path) {
    Exchange *exchange = memory_new(1, sizeof *exchange);
    Request *request = &exchange->request;
    http->exchange_count++;
    watchdog_set_awaiting(connection, false);
    exchange->started_ms = clock_ms();
    *request = (Request){.connection = connection,
                         .options = &http->options,
                         .service = http->service,
                         .claims = http->claims};
    request->body = body_start(request_header(request, "Idempotency-Key") != NULL);
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
    Reply *refusal = &exchange->refusal;
    if ((exchange->route = routes_find(request, method, path, refusal)))
        *refusal = guard_request(request, http->tokens, exchange->route->access);
    if (exchange->route && refusal->response == NULL)
        *refusal = routes_check_parameters(request, exchange->route);
    if (exchange->route && refusal->response == NULL)
        *refusal = check_size(exchange->route, declared_size(request));
    return exchange;
}

/* False drops the connection. */
static bool receive(Exchange *exchange, Text piece) {
    Body *body = &exchange->request.body;
    Error error;
    if (exchange->refusal.response == NULL)
        exchange->refusal = check_size(exchange->route, body->size + piece.size);
    if (exchange->refusal.response)
        exchange->discarded += piece.size;
    else if (!body_append(body, piece, &error))
        exchange->refusal = reply_problem(MHD_HTTP_INSUFFICIENT_STORAGE, "storage_full",
                                          "cannot keep the body: %s", error.message);
    int64_t grace = exchange->request.options->timeout_seconds;
    double allowed_seconds =
        (double)grace + (double)(body->size + exchange->discarded) / LEAST_BYTES_PER_SECOND;
    bool is_slow = grace > 0 && clock_ms() - exchange->started_ms > 1000 * allowed_seconds;
    return !is_slow && exchange->discarded <= MOST_DISCARDED_BYTES;
}

static enum MHD_Result answer(Exchange *exchange, const char *method, const char *path) {
    Request *request = &exchange->request;
    Reply reply = exchange->refusal;
    exchange->refusal = (Reply){0};
    if (reply.response == NULL) {
        request_hold_timeout(request, true);
        reply = exchange->route->handle(request);
        request_hold_timeout(request, false);
    }
    body_free(&request->body);
    reply_with_header(reply, "Content-Security-Policy", content_security_policy);
    reply_with_header(reply, "X-Content-Type-Options", "nosniff");
    reply_with_header(reply, "Cross-Origin-Resource-Policy", "same-origin");
    reply_with_header(reply, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
    metrics_count_request(request->service->metrics, exchange->route ? exchange->route->path : "none",
                          reply.status);
    log_event(LOG_LEVEL_DEBUG, "request",
              json_pack("{so so si sf}", "method", json_from_string(method), "path", json_from_string(path),
                        "status", (int)reply.status, "ms",
                        (double)(int64_t)((clock_ms() - exchange->started_ms) * 100) / 100));
    enum MHD_Result result = MHD_queue_response(request->connection, reply.status, reply.response);
    MHD_destroy_response(reply.response);
    return result;
}

static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece,
                                  size_t *piece_size, void **state) {
    (void)version;
    Exchange *exchange = *state;
    if (exchange == NULL) {
        *state = exchange = begin_exchange(http, connection, method, path);
        const Request *request = &exchange->request;
        bool skips_body =
            request_header(request, MHD_HTTP_HEADER_EXPECT) || declared_size(request) > MOST_DISCARDED_BYTES;
        return exchange->refusal.response && skips_body ? answer(exchange, method, path) : MHD_YES;
    }
    if (*piece_size == 0)
        return answer(exchange, method, path);
    bool goes_on = receive(exchange, (Text){piece, *piece_size});
    *piece_size = 0;
    return goes_on ? MHD_YES : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason) {
    (void)reason;
    watchdog_set_awaiting(connection, true);
    Http *http = context;
    Exchange *exchange = *state;
    if (exchange == NULL)
        return;
    if (exchange->refusal.response)
        MHD_destroy_response(exchange->refusal.response);
    body_free(&exchange->request.body);
    arena_free(&exchange->request.arena);
    free(exchange);
    *state = NULL;
    http->exchange_count--;
}

static bool read_certificate(Http *http, Error *error) {
    const HttpOptions *options = &http->options;
    if (options->certificate_path == NULL && options->key_path == NULL)
        return true;
    if (options->certificate_path == NULL || options->key_path == NULL)
        return error_set(error, "--tls-cert and --tls-key go together");
    return file_read(&http->arena, options->certificate_path, MOST_PEM_BYTES, &http->certificate, error) &&
           file_read(&http->arena, options->key_path, MOST_PEM_BYTES, &http->key, error);
}

static const char *lacking_for_network(const Http *http) {
    if (http->tokens == NULL)
        return "--tokens FILE (see `kassay token --help`)";
    if (http->key.data == NULL && !http->options.has_tls_proxy)
        return "--tls-cert and --tls-key, or tokens would cross the network in clear. If a proxy in front of "
               "it ends TLS, say so with --tls-proxy";
    return NULL;
}

Http *http_new(const HttpOptions *options, Error *error) {
    Http *http = memory_new(1, sizeof *http);
    http->options = *options;
    http->listener.socket = -1;
    http->claims = claims_new();
    http->watchdog = watchdog_new();
    if ((options->tokens_path == NULL || (http->tokens = tokens_open(options->tokens_path, error))) &&
        read_certificate(http, error) &&
        listener_open(&http->listener, &http->arena, options->listen, lacking_for_network(http), error)) {
        http->url =
            arena_format(&http->arena, "%s://%s", http->key.data ? "https" : "http", http->listener.address);
        return http;
    }
    http_free(http);
    return NULL;
}

bool http_start(Http *http, Service *service, Error *error) {
    http->service = service;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, http->listener.socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, (intptr_t)http->options.timeout_seconds, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER_BYTES, NULL},
        {MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK_BYTES, NULL},
        {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)on_completed, http},
        {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)watchdog_notify, http->watchdog},
        {http->key.data ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, (void *)http->key.data},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, (void *)http->certificate.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
                     (http->key.data ? MHD_USE_TLS : 0);
    http->daemon =
        MHD_start_daemon(flags, 0, NULL, NULL, on_request, http, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    http->listener.socket = -1; /* It is the daemon's now. */
    return http->daemon ||
           error_set(error, "cannot start the HTTP server%s",
                     http->key.data ? ": are --tls-cert and --tls-key a matching pair in PEM?" : "");
}

void http_drop_stalled(Http *http) {
    /* A connection may be idle for one timeout, and take another over its headers. */
    if (http->options.timeout_seconds > 0)
        watchdog_drop_older(http->watchdog, 2000 * (double)http->options.timeout_seconds);
}

void http_stop(Http *http) {
    double deadline_ms = clock_ms() + STOP_GRACE_MS;
    while (http->exchange_count > 0 && clock_ms() < deadline_ms)
        usleep(5000);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    http->daemon = NULL;
}

void http_free(Http *http) {
    if (http == NULL)
        return;
    http_stop(http);
    if (http->listener.socket >= 0)
        close(http->listener.socket);
    claims_free(http->claims);
    watchdog_free(http->watchdog);
    tokens_free(http->tokens);
    arena_free(&http->arena);
    free(http);
}

const char *http_url(const Http *http) {
    return http->url;
}
