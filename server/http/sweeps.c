/* What is under /v1/sweeps, and GET /v1/compare. */
#include <errno.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/http/routes.h"
#include "server/tuning/cache.h"
#include "server/tuning/comparison.h"
#include "server/tuning/standings.h"
#include "server/tuning/sweep.h"

enum {
    DEFAULT_TOP = 5
};

static Reply refuse(const Request *request, TuningStatus status, const Error *error) {
    if (status == TUNING_INVALID)
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_tuning", "%s", error->message);
    if (status == TUNING_NOT_FOUND)
        return reply_problem(MHD_HTTP_NOT_FOUND, "not_found", "%s", error->message);
    if (status == TUNING_CONFLICT)
        return reply_problem(MHD_HTTP_CONFLICT, "name_taken", "%s", error->message);
    return reply_fault(request, error);
}

/* Leaves `value` alone when the parameter is not given. */
static bool read_count(const Request *request, const char *name, int64_t *value, Error *error) {
    const char *text = request_parameter(request, name);
    if (text == NULL)
        return true;
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return (end != text && *end == '\0' && errno == 0 && *value >= 0) ||
           error_set(error, "%s: \"%.40s\" is not a whole number", name, text);
}

static bool read_format(const Request *request, ReportFormat *format, Error *error) {
    const char *name = request_parameter(request, "format");
    return report_format_read(name ? name : "json", format, error);
}

static CacheLabels labels_of(const Request *request) {
    return (CacheLabels){request_parameter(request, "task"), request_parameter(request, "sizes"),
                         request_parameter(request, "device")};
}

static Reply reply_new_sweep(Request *request, unsigned code, const char *name, const Id *batch) {
    Error error;
    json_auto_t *standings = NULL;
    TuningStatus status = standings_of(request->service->store, name, DEFAULT_TOP, &standings, &error);
    if (status != TUNING_OK)
        return refuse(request, status, &error);
    if (batch->text[0])
        json_object_set_new(standings, "batch", json_string(batch->text));
    return reply_with_header(reply_json(code, json_incref(standings)), MHD_HTTP_HEADER_LOCATION,
                             arena_format(&request->arena, "/v1/sweeps/%s", name));
}

static Reply start_sweep(Request *request, const Shaping *shaping, SweepOrder order) {
    Error error;
    RecordReader *reader = reader_of_input(body_input(&request->body, RECORD_MOST_BYTES), shaping);
    json_auto_t *record = order.record = sweep_read_record(request->service, reader, &error);
    reader_free(reader);
    if (record == NULL)
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "%s", error.message);
    sweep_name(&request->arena, &order);
    /* No header holds a newline, so this is nobody's Idempotency-Key. */
    const char *claim = arena_format(&request->arena, "sweep\n%s", order.name);
    Id batch;
    claims_take(request->claims, claim);
    TuningStatus status = sweep_start(request->service, &order, &batch, &error);
    claims_release(request->claims, claim);
    return status == TUNING_OK ? reply_new_sweep(request, MHD_HTTP_ACCEPTED, order.name, &batch)
                               : refuse(request, status, &error);
}

Reply post_sweep(Request *request) {
    Error error;
    int64_t budget = 0, seed = 0;
    if (!read_count(request, "budget", &budget, &error) || !read_count(request, "seed", &seed, &error))
        return reply_bad_parameter(&error);
    Reply reply = refuse_if_busy(request);
    if (reply.response)
        return reply;
    Shaping shaping;
    SweepOrder order = {.name = request_parameter(request, "name"), .sampling = {budget, (uint64_t)seed}};
    reply = request_shaping(request, &shaping, &error) ? start_sweep(request, &shaping, order)
                                                       : reply_bad_parameter(&error);
    shaping_free(&shaping);
    return reply;
}

Reply list_sweeps(Request *request) {
    Error error;
    SCOPED_BUFFER(list);
    return standings_write_list(request->service->store, REPORT_JSON, &list, &error)
               ? reply_json_text(MHD_HTTP_OK, buffer_text(&list))
               : reply_fault(request, &error);
}

Reply get_sweep(Request *request) {
    Service *service = request->service;
    Error error;
    double deadline_ms;
    int64_t top = DEFAULT_TOP;
    ReportFormat format;
    if (!request_deadline(request, 0, &deadline_ms, &error) || !read_count(request, "top", &top, &error) ||
        !read_format(request, &format, &error))
        return reply_bad_parameter(&error);
    for (int64_t last, pending; request_parameter(request, "wait");) {
        if (!archive_pending(service->store, request->subject, &last, &pending, &error))
            return reply_fault(request, &error);
        if (pending == 0 || !queue_wait(service->queue, last, deadline_ms))
            break;
    }
    json_auto_t *standings = NULL;
    TuningStatus status = standings_of(service->store, request->subject, (size_t)top, &standings, &error);
    if (status != TUNING_OK)
        return refuse(request, status, &error);
    SCOPED_BUFFER(report);
    standings_write(standings, format, &report);
    return reply_bytes(MHD_HTTP_OK, report_media_type(format), buffer_text(&report));
}

Reply get_sweep_cache(Request *request) {
    Error error;
    SCOPED_BUFFER(cache);
    TuningStatus status =
        cache_export(request->service->store, request->subject, labels_of(request), &cache, &error);
    return status == TUNING_OK ? reply_bytes(MHD_HTTP_OK, report_media_type(REPORT_JSON), buffer_text(&cache))
                               : refuse(request, status, &error);
}

Reply post_sweep_cache(Request *request) {
    Store *store = request->service->store;
    Error error;
    Text cache;
    if (!body_text(&request->body, CACHE_POSTED_MOST_BYTES, &request->arena, &cache, &error))
        return refuse(request, TUNING_INVALID, &error);
    TuningStatus status =
        cache_import(store, request->subject, cache, CACHE_POSTED_MOST_VALUES, labels_of(request), &error);
    if (status != TUNING_OK)
        return refuse(request, status, &error);
    return store_flush(store, &error) ? reply_new_sweep(request, MHD_HTTP_OK, request->subject, &(Id){0})
                                      : reply_fault(request, &error);
}

static const char *setting_of(const void *request, const char *name) {
    return request_parameter(request, name);
}

Reply get_comparison(Request *request) {
    Error error = {"give `a` and `b`: each a sweep, a run, or NAME=VALUE[,NAME=VALUE]"};
    ComparisonRequest wanted = {
        .selections = {request_parameter(request, "a"), request_parameter(request, "b")}};
    ReportFormat format;
    if (!wanted.selections[0] || !wanted.selections[1] || !read_format(request, &format, &error) ||
        !comparison_read_request(&wanted, setting_of, request, &error))
        return reply_bad_parameter(&error);
    json_auto_t *comparison = NULL;
    TuningStatus status = comparison_of(request->service->store, &wanted, &comparison, &error);
    if (status != TUNING_OK)
        return refuse(request, status, &error);
    SCOPED_BUFFER(report);
    comparison_write(comparison, format, &report);
    return reply_bytes(MHD_HTTP_OK, report_media_type(format), buffer_text(&report));
}
