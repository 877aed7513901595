/* What is under /v1/batches/ID. */
#include <math.h>

#include "base/json.h"
#include "server/http/routes.h"
#include "server/store/query.h"

typedef struct {
    Filter filter;
    Selection selection;
} BatchStream;

/* Gives a refusal, or no reply. */
static Reply find_batch(Request *request, json_t **batch) {
    Error error;
    if ((*batch = store_batch(request->service->store, request->subject, &error)) == NULL)
        return reply_fault(request, &error);
    if (json_is_null(*batch))
        return reply_problem(MHD_HTTP_NOT_FOUND, "not_found", "there is no batch \"%.100s\"",
                             request->subject);
    return (Reply){0};
}

static Reply reply_batch(Request *request) {
    json_t *batch;
    Reply refusal = find_batch(request, &batch);
    return refusal.response ? refusal : reply_json(MHD_HTTP_OK, batch);
}

Reply get_batch(Request *request) {
    Service *service = request->service;
    double deadline_ms;
    Error error;
    if (!request_deadline(request, 0, &deadline_ms, &error))
        return reply_bad_parameter(&error);
    for (int64_t last; request_parameter(request, "wait");) {
        if (!store_last_job_of_batch(service->store, request->subject, &last, &error))
            return reply_fault(request, &error);
        if (last == 0 || !queue_wait(service->queue, last, deadline_ms))
            break;
    }
    return reply_batch(request);
}

static bool stream_next_result(Request *request, void *state, Buffer *out, Error *error) {
    BatchStream *stream = state;
    int64_t number;
    if (!selection_next(&stream->selection, &number, error))
        return !stream->selection.failed;
    if (!queue_wait(request->service->queue, number, INFINITY))
        return error_set(error, "the server stopped before the batch was done");
    if (!store_append_part(request->service->store, number, PART_RESULT, out, error))
        return false;
    buffer_append_char(out, '\n');
    return true;
}

Reply stream_batch(Request *request) {
    json_auto_t *batch = NULL;
    Reply refusal = find_batch(request, &batch);
    if (refusal.response)
        return refusal;
    BatchStream *stream = ARENA_NEW(&request->arena, BatchStream);
    stream->filter.arena = &request->arena;
    stream->selection.store = request->service->store;
    stream->selection.filter = &stream->filter;
    Error error;
    if (!filter_add(&stream->filter, "batch", request->subject, &error))
        return reply_fault(request, &error);
    return reply_stream(request, "application/x-ndjson", stream_next_result, stream);
}

Reply cancel_batch(Request *request) {
    Error error;
    if (!queue_cancel_batch(request->service->queue, request->subject, &error) ||
        !store_flush(request->service->store, &error))
        return reply_fault(request, &error);
    return reply_batch(request);
}
