/* The routes that work on many results at once, and the policy that tiers them. */
#include "server/http/routes.h"
#include "server/store/labels.h"
#include "server/store/stats.h"

static bool stream_stats(Request *request, void *stats, Buffer *out, Error *error) {
    (void)request;
    (void)error;
    stats_read(stats, out);
    return true;
}

static void release_stats(void *stats) {
    stats_free(stats);
}

Reply get_stats(Request *request) {
    StatsWords words = {request_parameter(request, "by"), request_parameter(request, "k"),
                        request_parameter(request, "p"), request_parameter(request, "limit")};
    Filter filter;
    StatsRequest wanted;
    Error error;
    if (!request_filter(request, &filter, &error) || !stats_read_request(&wanted, words, &error))
        return reply_bad_parameter(&error);
    Stats *stats = stats_new(request->service->store, &filter, &wanted, &error);
    if (stats == NULL)
        return reply_fault(request, &error);
    if (stats_check_size(stats, &error))
        return reply_owned_stream(request, "application/json", stream_stats, stats, release_stats);
    stats_free(stats);
    return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "too_many_groups", "%s", error.message);
}

Reply get_labels(Request *request) {
    Error error;
    json_t *labels = store_labels(request->service->store, &error);
    return labels ? reply_json(MHD_HTTP_OK, labels) : reply_fault(request, &error);
}

Reply post_rerun(Request *request) {
    Filter filter;
    Error error;
    if (!request_filter(request, &filter, &error))
        return reply_bad_parameter(&error);
    Reply refusal = refuse_if_busy(request);
    if (refusal.response)
        return refusal;
    int64_t *numbers;
    size_t count;
    if (!queue_rerun(request->service->queue, &filter, &request->arena, &numbers, &count, &error) ||
        !store_flush(request->service->store, &error))
        return reply_fault(request, &error);
    return reply_json(MHD_HTTP_ACCEPTED, json_pack("{sI}", "queued", (json_int_t)count));
}

Reply post_retier(Request *request) {
    Filter filter;
    Error error;
    if (!request_filter(request, &filter, &error))
        return reply_bad_parameter(&error);
    int64_t examined, changed;
    if (!store_retier(request->service->store, &filter, validator_policy(request->service->validator),
                      &examined, &changed, &error))
        return reply_fault(request, &error);
    return reply_json(MHD_HTTP_OK,
                      json_pack("{sI sI}", "examined", (json_int_t)examined, "changed", (json_int_t)changed));
}

Reply get_policy(Request *request) {
    return reply_json(MHD_HTTP_OK,
                      json_deep_copy(policy_json(validator_policy(request->service->validator))));
}
