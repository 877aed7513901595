#include "server/http/request.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/log.h"

enum {
    MOST_WAIT_SECONDS = 3600,
    STREAM_BLOCK_BYTES = 64 << 10
};

const char *request_parameter(const Request *request, const char *name) {
    for (size_t i = request->parameter_count; i-- > 0;)
        if (strcmp(request->parameters[i].name, name) == 0)
            return request->parameters[i].value;
    return NULL;
}

const char *request_header(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

bool request_deadline(const Request *request, double default_seconds, double *deadline_ms, Error *error) {
    const char *text = request_parameter(request, "wait");
    char *end = NULL;
    double seconds = text ? strtod(text, &end) : default_seconds;
    if (text && (end == text || *end || !(seconds >= 0)))
        return error_set(error, "wait: \"%.40s\" is not a number of seconds", text);
    *deadline_ms = clock_ms() + 1000 * fmin(seconds, MOST_WAIT_SECONDS);
    return true;
}

bool request_filter(Request *request, Filter *filter, Error *error) {
    *filter = (Filter){.arena = &request->arena};
    for (size_t i = 0; i < request->parameter_count; i++) {
        const Parameter *parameter = &request->parameters[i];
        if (filter_has_name(parameter->name) && !filter_add(filter, parameter->name, parameter->value, error))
            return false;
    }
    if (request_parameter(request, "stage_status") && !request_parameter(request, "stage"))
        return error_set(error, "stage_status needs a stage");
    return true;
}

static const char *default_of(const void *request, const char *name) {
    return request_parameter(request, name);
}

bool request_shaping(const Request *request, Shaping *shaping, Error *error) {
    *shaping = (Shaping){0};
    shaping_add_defaults(shaping, default_of, request);
    for (size_t i = 0; i < request->parameter_count; i++) {
        const Parameter *parameter = &request->parameters[i];
        if (strcmp(parameter->name, "map") == 0 && !shaping_add_mapping(shaping, parameter->value, error))
            return error_prefix(error, "map");
    }
    return true;
}

bool request_is_abandoned(const Request *request) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info && poll(&(struct pollfd){.fd = info->connect_fd, .events = POLLRDHUP}, 1, 0) > 0;
}

void request_hold_timeout(const Request *request, bool is_held) {
    MHD_set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              is_held ? 0U : (unsigned)request->options->timeout_seconds);
}

Reply reply_with_header(Reply reply, const char *name, const char *value) {
    MHD_add_response_header(reply.response, name, value);
    return reply;
}

static Reply reply_of(unsigned status, const char *type, struct MHD_Response *response) {
    if (response == NULL)
        _Exit(EXIT_OUT_OF_MEMORY);
    return reply_with_header((Reply){status, response}, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

Reply reply_bytes(unsigned status, const char *type, Text bytes) {
    return reply_of(status, type,
                    MHD_create_response_from_buffer(bytes.size, (void *)bytes.data, MHD_RESPMEM_MUST_COPY));
}

Reply reply_text(Text text) {
    return reply_bytes(MHD_HTTP_OK, "text/plain; charset=utf-8", text);
}

Reply reply_json_text(unsigned status, Text json) {
    return reply_bytes(status, "application/json", json);
}

static Reply reply_value(unsigned status, const char *type, json_t *value) {
    SCOPED_BUFFER(text);
    json_append(&text, value);
    buffer_append_char(&text, '\n');
    json_decref(value);
    return reply_bytes(status, type, buffer_text(&text));
}

Reply reply_json(unsigned status, json_t *value) {
    return reply_value(status, "application/json", value);
}

Reply reply_problem(unsigned status, const char *code, const char *format, ...) {
    SCOPED_ARENA(arena);
    va_list arguments;
    va_start(arguments, format);
    const char *detail = arena_vformat(&arena, format, arguments);
    va_end(arguments);
    return reply_value(status, "application/problem+json",
                       json_pack("{ss ss si ss so}", "type", "about:blank", "title",
                                 MHD_get_reason_phrase_for(status), "status", (int)status, "code", code,
                                 "detail", json_from_string(detail)));
}

Reply reply_bad_parameter(const Error *error) {
    return reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_parameter", "%s", error->message);
}

Reply reply_fault(const Request *request, const Error *error) {
    log_message(LOG_LEVEL_ERROR, "request_failed", error->message);
    if (store_is_full(request->service->store))
        return reply_problem(MHD_HTTP_INSUFFICIENT_STORAGE, "storage_full", "%s", error->message);
    return reply_problem(MHD_HTTP_INTERNAL_SERVER_ERROR, "service_error", "%s", error->message);
}

typedef struct {
    Request *request;
    StreamSource *source;
    void *state;
    void (*release)(void *state);
    Buffer part;
    size_t sent;
} Stream;

static ssize_t read_stream(void *context, uint64_t position, char *out, size_t room) {
    (void)position;
    Stream *stream = context;
    if (stream->sent == stream->part.size) {
        buffer_truncate(&stream->part, 0);
        stream->sent = 0;
        Error error;
        request_hold_timeout(stream->request, true);
        bool has_part = stream->source(stream->request, stream->state, &stream->part, &error);
        request_hold_timeout(stream->request, false);
        if (!has_part) {
            log_message(LOG_LEVEL_WARNING, "stream_cut", error.message);
            return MHD_CONTENT_READER_END_WITH_ERROR;
        }
        if (stream->part.size == 0)
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    Text piece = text_slice(buffer_text(&stream->part), stream->sent, stream->sent + room);
    memcpy(out, piece.data, piece.size);
    stream->sent += piece.size;
    return (ssize_t)piece.size;
}

static void free_stream(void *context) {
    Stream *stream = context;
    if (stream->release)
        stream->release(stream->state);
    buffer_free(&stream->part);
    free(stream);
}

Reply reply_stream(Request *request, const char *type, StreamSource *source, void *state) {
    return reply_owned_stream(request, type, source, state, NULL);
}

Reply reply_owned_stream(Request *request, const char *type, StreamSource *source, void *state,
                         void (*release)(void *state)) {
    Stream *stream = memory_new(1, sizeof *stream);
    *stream = (Stream){.request = request, .source = source, .state = state, .release = release};
    return reply_of(MHD_HTTP_OK, type,
                    MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES, read_stream,
                                                      stream, free_stream));
}
