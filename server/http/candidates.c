/* GET /v1/candidates, and all that is under it. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/http/routes.h"
#include "server/repair_prompt.h"
#include "server/store/chains.h"
#include "server/store/query.h"

enum {
    DEFAULT_PAGE = 50,
    LARGEST_PAGE = 1000,
    STREAM_PART_BYTES = 64 << 10
};

typedef struct {
    Filter filter;
    Selection selection;
    int64_t limit;
    bool is_stream, wants_total;
} Listing;

static bool read_count(const Request *request, const char *name, int64_t most, int64_t *count, Error *error) {
    const char *text = request_parameter(request, name);
    if (text == NULL || *text == '\0')
        return true;
    char *end;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return (!errno && *end == '\0' && *count >= 1 && *count <= most) ||
           error_set(error, "%s: \"%.40s\" is not a whole number from 1 to %" PRId64, name, text, most);
}

/* Whether the parameter is `other`. It may otherwise be `usual`, or absent. */
static bool read_choice(const Request *request, const char *name, const char *usual, const char *other,
                        bool *is_other, Error *error) {
    const char *text = request_parameter(request, name);
    *is_other = text_is(text_of(text), other);
    return text == NULL || *is_other || text_is(text_of(text), usual) ||
           error_set(error, "%s: \"%.40s\" is neither %s nor %s", name, text, usual, other);
}

static bool read_listing(Request *request, Listing *listing, Error *error) {
    Selection *selection = &listing->selection;
    bool is_oldest_first;
    if (!request_filter(request, &listing->filter, error) ||
        !read_choice(request, "format", "json", "jsonl", &listing->is_stream, error) ||
        !read_choice(request, "total", "false", "true", &listing->wants_total, error) ||
        !read_choice(request, "order", "newest", "oldest", &is_oldest_first, error))
        return false;
    listing->limit = listing->is_stream ? INT64_MAX : DEFAULT_PAGE;
    if (!read_count(request, "limit", listing->is_stream ? INT64_MAX : LARGEST_PAGE, &listing->limit, error))
        return false;
    if (!read_count(request, "cursor", INT64_MAX, &selection->after, error))
        return error_set(error, "cursor: give the `next` of the page before");
    selection->store = request->service->store;
    selection->filter = &listing->filter;
    selection->is_newest_first = !is_oldest_first;
    selection->wanted = (size_t)listing->limit + 1;
    return true;
}

static bool stream_matches(Request *request, void *state, Buffer *out, Error *error) {
    Listing *listing = state;
    for (int64_t number; out->size < STREAM_PART_BYTES && listing->limit > 0 &&
                         selection_next(&listing->selection, &number, error);
         listing->limit--) {
        if (!store_append_part(request->service->store, number, PART_RESULT, out, error))
            return false;
        buffer_append_char(out, '\n');
    }
    return !listing->selection.failed;
}

static bool write_page(Store *store, Listing *listing, Buffer *page, Error *error) {
    buffer_append_string(page, "{\"items\":[");
    int64_t number, last = 0;
    for (int64_t count = 0; count < listing->limit && selection_next(&listing->selection, &last, error);
         count++) {
        buffer_append_string(page, count ? "," : "");
        if (!store_append_part(store, last, PART_RESULT, page, error))
            return false;
    }
    if (selection_next(&listing->selection, &number, error))
        buffer_format(page, "],\"next\":\"%" PRId64 "\"", last);
    else
        buffer_append_string(page, "],\"next\":null");
    int64_t total = 0;
    if (listing->selection.failed ||
        (listing->wants_total && !store_count(store, &listing->filter, &total, error)))
        return false;
    if (listing->wants_total)
        buffer_format(page, ",\"total\":%" PRId64, total);
    buffer_append_string(page, "}\n");
    return true;
}

Reply list_candidates(Request *request) {
    Listing *listing = ARENA_NEW(&request->arena, Listing);
    Error error;
    if (!read_listing(request, listing, &error))
        return reply_bad_parameter(&error);
    if (listing->is_stream)
        return reply_stream(request, "application/x-ndjson", stream_matches, listing);
    SCOPED_BUFFER(page);
    if (!write_page(request->service->store, listing, &page, &error))
        return reply_fault(request, &error);
    return reply_json_text(MHD_HTTP_OK, buffer_text(&page));
}

/* Gives a refusal, or no reply. */
static Reply find_candidate(Request *request, int64_t *number) {
    Error error;
    if (!store_find(request->service->store, request->subject, number, &error))
        return reply_fault(request, &error);
    if (*number == 0)
        return reply_problem(
            MHD_HTTP_NOT_FOUND, "not_found",
            "there is no candidate \"%.100s\"; for a record's own id, use /v1/candidates?record_id=",
            request->subject);
    return (Reply){0};
}

Reply reply_result(Request *request, int64_t number, double deadline_ms, unsigned unfinished_status) {
    Service *service = request->service;
    bool is_finished = queue_wait(service->queue, number, deadline_ms);
    SCOPED_BUFFER(text);
    Error error;
    if (!store_append_part(service->store, number, PART_RESULT, &text, &error))
        return reply_fault(request, &error);
    buffer_append_char(&text, '\n');
    if (is_finished)
        return reply_json_text(MHD_HTTP_OK, buffer_text(&text));
    json_t *result = json_parse(buffer_text(&text), &error);
    if (!text_is(json_get_text(result, "status"), "queued"))
        return reply_json(MHD_HTTP_OK, result);
    if (queue_is_running(service->queue, number))
        json_object_set_new(result, "status", json_string("running"));
    const char *path = arena_format(&request->arena, "/v1/candidates/%s", json_get_string(result, "id", ""));
    return reply_with_header(reply_json(unfinished_status, result), MHD_HTTP_HEADER_LOCATION, path);
}

Reply get_candidate(Request *request) {
    double deadline_ms;
    int64_t number;
    Error error;
    if (!request_deadline(request, 0, &deadline_ms, &error))
        return reply_bad_parameter(&error);
    Reply refusal = find_candidate(request, &number);
    return refusal.response ? refusal : reply_result(request, number, deadline_ms, MHD_HTTP_OK);
}

static Reply reply_part(Request *request, CandidatePart part, const char *name, const char *type) {
    int64_t number;
    Reply refusal = find_candidate(request, &number);
    if (refusal.response)
        return refusal;
    SCOPED_BUFFER(text);
    Error error;
    buffer_append_string(&text, part == PART_HISTORY ? "{\"items\":[" : "");
    if (!store_append_part(request->service->store, number, part, &text, &error))
        return reply_fault(request, &error);
    buffer_append_string(&text, part == PART_HISTORY ? "]}\n" : "");
    if (text.size == 0)
        return reply_problem(MHD_HTTP_NOT_FOUND, "not_found", "this candidate has no %s", name);
    return reply_bytes(MHD_HTTP_OK, type, buffer_text(&text));
}

Reply get_record(Request *request) {
    return reply_part(request, PART_RECORD, "record", "application/json");
}

Reply get_received(Request *request) {
    return reply_part(request, PART_RECEIVED, "record", "application/octet-stream");
}

Reply get_source(Request *request) {
    return reply_part(request, PART_SOURCE, "source", "text/plain; charset=utf-8");
}

Reply get_ptx(Request *request) {
    return reply_part(request, PART_PTX, "PTX", "text/plain; charset=utf-8");
}

Reply get_history(Request *request) {
    return reply_part(request, PART_HISTORY, "history", "application/json");
}

Reply get_chain(Request *request) {
    Store *store = request->service->store;
    int64_t number, *numbers;
    size_t count;
    Error error;
    Reply refusal = find_candidate(request, &number);
    if (refusal.response)
        return refusal;
    if (!store_chain(store, &request->arena, number, &numbers, &count, &error))
        return reply_fault(request, &error);
    SCOPED_BUFFER(text);
    buffer_append_string(&text, "{\"items\":[");
    for (size_t i = 0; i < count; i++) {
        buffer_append_string(&text, i ? "," : "");
        if (!store_append_part(store, numbers[i], PART_RESULT, &text, &error))
            return reply_fault(request, &error);
    }
    buffer_append_string(&text, "]}\n");
    return reply_json_text(MHD_HTTP_OK, buffer_text(&text));
}

Reply get_repair_prompt(Request *request) {
    int64_t number;
    Reply refusal = find_candidate(request, &number);
    if (refusal.response)
        return refusal;
    SCOPED_BUFFER(prompt);
    Error error;
    if (!repair_prompt(request->service->store, validator_catalogue(request->service->validator), number,
                       &prompt, &error))
        return reply_fault(request, &error);
    if (prompt.size == 0)
        return reply_problem(MHD_HTTP_CONFLICT, "no_verdict", "this candidate has no verdict to act on yet");
    return reply_text(buffer_text(&prompt));
}
