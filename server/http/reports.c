/* The routes that work on many results at once, and the policy that tiers them. */
#include "server/http/routes.h"
#include "server/store/stats.h"

Reply get_stats(Request *request) {
    Filter filter;
    StatsRequest wanted;
    Error error;
    if (!request_filter(request, &filter, &error) ||
        !stats_read_request(&wanted, request_parameter(request, "by"), request_parameter(request, "k"),
                            request_parameter(request, "p"), &error))
        return reply_bad_parameter(&error);
    json_t *stats = store_stats(request->service->store, &filter, &wanted, &error);
    if (json_is_null(stats))
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "too_many_groups",
                             "that makes more than the limit of %d groups; add a filter", STATS_MOST_GROUPS);
    return stats ? reply_json(MHD_HTTP_OK, stats) : reply_fault(request, &error);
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
