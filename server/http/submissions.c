/* POST /v1/candidates and POST /v1/batches. Each answers only once its records are on the disk. */
#include <inttypes.h>

#include "base/json.h"
#include "server/http/idempotency.h"
#include "server/http/routes.h"
#include "server/records/reader.h"
#include "server/store/query.h"

enum {
    BATCH_MOST_ENTRIES = 1000000,
    BATCH_EXPANSION = 8, /* A compressed batch may grow to this many times the limit on the body. */
    /* A batch is stored in transactions of this size, so that single records get their turn between. */
    CHUNK_ENTRIES = 64,
    CHUNK_BYTES = 1 << 20
};

typedef struct {
    Request *request;
    Shaping shaping;
    Idempotency idempotency;
    Id id;          /* Of the batch, or of whatever an earlier request with this key made. */
    int64_t number; /* Of the candidate. */
} Submission;

Reply refuse_if_busy(const Request *request) {
    QueueLoad load = queue_load(request->service->queue);
    if (load.is_stopping)
        return reply_with_header(
            reply_problem(MHD_HTTP_SERVICE_UNAVAILABLE, "stopping", "the server is stopping"),
            MHD_HTTP_HEADER_RETRY_AFTER, "5");
    if (load.waiting < request->options->queue_limit)
        return (Reply){0};
    return reply_with_header(reply_problem(MHD_HTTP_TOO_MANY_REQUESTS, "queue_full",
                                           "the queue is at its limit of %" PRId64 " records",
                                           request->options->queue_limit),
                             MHD_HTTP_HEADER_RETRY_AFTER, "2");
}

static Reply recall(Submission *submission, const char *kind) {
    Request *request = submission->request;
    submission->idempotency.fingerprint =
        idempotency_fingerprint(request, kind, sha256_finish(&request->body.hash));
    return idempotency_recall(request, &submission->idempotency, &submission->id);
}

/* Gives a refusal, or no reply when `store` has stored it all. */
static Reply submit(Submission *submission, const char *kind, Reply (*store)(Submission *)) {
    Request *request = submission->request;
    Error error;
    submission->idempotency.key = request_header(request, "Idempotency-Key");
    claims_take(request->claims, submission->idempotency.key);
    Reply refusal = request_shaping(request, &submission->shaping, &error) ? recall(submission, kind)
                                                                           : reply_bad_parameter(&error);
    if (refusal.response == NULL)
        refusal = store(submission);
    claims_release(request->claims, submission->idempotency.key);
    shaping_free(&submission->shaping);
    if (refusal.response == NULL && !store_flush(request->service->store, &error))
        return reply_fault(request, &error);
    return refusal;
}

static Reply read_only_entry(Submission *submission, Entry *entry) {
    Request *request = submission->request;
    RecordReader *reader =
        reader_of_input(body_input(&request->body, RECORD_MOST_BYTES), &submission->shaping);
    Entry second = {0};
    bool has_first = reader_next(reader, entry), has_second = has_first && reader_next(reader, &second);
    Reply refusal = {0};
    if (!has_first)
        refusal = reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_record",
                                "the body is empty; send a JSON object with a \"response\"");
    else if (entry->record_count == 0)
        refusal = reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_record", "%s", entry->problem.message);
    else if (has_second)
        refusal = reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_record",
                                "more follows the record, on line %" PRId64 "; POST /v1/batches takes many",
                                second.line);
    else if (!service_admit(request->service, entry))
        refusal =
            reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "%s", entry->problem.message);
    entry_free(&second);
    reader_free(reader);
    return refusal;
}

static Reply store_candidate(Submission *submission) {
    Request *request = submission->request;
    Error error;
    if (submission->id.text[0])
        return store_find(request->service->store, submission->id.text, &submission->number, &error)
                   ? (Reply){0}
                   : reply_fault(request, &error);
    Entry entry = {0};
    Reply refusal = refuse_if_busy(request);
    if (refusal.response == NULL)
        refusal = read_only_entry(submission, &entry);
    if (refusal.response == NULL) {
        Placement placement = {.is_urgent = true, .idempotency = submission->idempotency};
        if (queue_add(request->service->queue, &entry, 1, &placement, &error))
            submission->number = entry.records[entry.record_count - 1].number;
        else
            refusal = reply_fault(request, &error);
    }
    entry_free(&entry);
    return refusal;
}

Reply post_candidate(Request *request) {
    double deadline_ms;
    Error error;
    if (!request_deadline(request, 0, &deadline_ms, &error))
        return reply_bad_parameter(&error);
    Submission submission = {.request = request};
    Reply refusal = submit(&submission, "candidate", store_candidate);
    return refusal.response ? refusal
                            : reply_result(request, submission.number, deadline_ms, MHD_HTTP_ACCEPTED);
}

/* Reads a chunk, and gives the number of its entries. `*read_count` is of the whole batch. */
static size_t read_chunk(Service *service, RecordReader *reader, Entry *chunk, int64_t *read_count) {
    size_t count = 0, bytes = 0;
    while (count < CHUNK_ENTRIES && bytes < CHUNK_BYTES && *read_count <= BATCH_MOST_ENTRIES &&
           reader_next(reader, &chunk[count])) {
        Entry *entry = &chunk[count++];
        bytes += entry->received.size;
        if (++*read_count > BATCH_MOST_ENTRIES)
            entry_refuse(entry,
                         &(Error){"a batch holds at most a million records, so none was read from here on"});
        service_admit(service, entry);
    }
    return count;
}

/* The first `stored_count` entries were stored by an attempt that was cut short. */
static bool store_entries(Submission *submission, int64_t stored_count, Error *error) {
    Request *request = submission->request;
    Service *service = request->service;
    RecordReader *reader = reader_of_input(
        body_input(&request->body, (uint64_t)BATCH_MOST_BYTES * BATCH_EXPANSION), &submission->shaping);
    Entry *chunk = ARENA_ARRAY(&request->arena, Entry, CHUNK_ENTRIES);
    int64_t read_count = 0;
    for (; read_count < stored_count && reader_next(reader, chunk); read_count++)
        entry_free(chunk);
    bool is_stored = true;
    for (size_t count; is_stored && (count = read_chunk(service, reader, chunk, &read_count)) > 0;) {
        is_stored =
            queue_add(service->queue, chunk, count, &(Placement){.batch = submission->id.text}, error);
        for (size_t i = 0; i < count; i++)
            entry_free(&chunk[i]);
    }
    reader_free(reader);
    return is_stored && store_close_batch(service->store, submission->id.text, error);
}

static Reply store_batch_body(Submission *submission) {
    Request *request = submission->request;
    Service *service = request->service;
    Error error;
    int64_t stored_count = 0;
    if (submission->id.text[0]) {
        if (!store_batch_resume_point(service->store, submission->id.text, &stored_count, &error))
            return reply_fault(request, &error);
    } else {
        Reply refusal = refuse_if_busy(request);
        if (refusal.response)
            return refusal;
        if (!store_add_batch(service->store, &submission->idempotency, &submission->id, &error))
            return reply_fault(request, &error);
    }
    if (stored_count < 0 || store_entries(submission, stored_count, &error))
        return (Reply){0};
    Reply fault = reply_fault(request, &error);
    /* With a key, a retry goes on from here. Without one it starts anew, and this part would be done twice.
     */
    if (submission->idempotency.key == NULL)
        queue_cancel_batch(service->queue, submission->id.text, &error);
    return fault;
}

Reply post_batch(Request *request) {
    Submission submission = {.request = request};
    Reply refusal = submit(&submission, "batch", store_batch_body);
    if (refusal.response)
        return refusal;
    Error error;
    json_auto_t *batch = store_batch(request->service->store, submission.id.text, &error);
    if (batch == NULL)
        return reply_fault(request, &error);
    const json_t *first_invalid = json_array_get(json_object_get(batch, "invalid"), 0);
    if (json_get_integer(batch, "total", 0) > 0)
        return reply_with_header(reply_json(MHD_HTTP_ACCEPTED, json_incref(batch)), MHD_HTTP_HEADER_LOCATION,
                                 arena_format(&request->arena, "/v1/batches/%s", submission.id.text));
    if (first_invalid == NULL)
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "the batch is empty");
    return reply_problem(
        MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "no line is a valid record; line %" PRId64 ": %s",
        json_get_integer(first_invalid, "line", 0), json_get_string(first_invalid, "message", ""));
}
