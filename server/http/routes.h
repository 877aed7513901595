/* The routes of schema/openapi.json, and their handlers. */
#pragma once

#include "server/http/request.h"

enum {
    REWARD_MOST_BYTES = 128 << 20,
    BATCH_MOST_BYTES = 2000 << 20
};

typedef struct {
    const char *method;
    const char *path; /* {path} matches all the rest, and any other {name} one segment. */
    Access access;
    Reply (*handle)(Request *request);
    /* The query's names, with spaces between. "FILTER" stands for those of filter.h, and NULL ignores the
     * query. */
    const char *parameters;
    uint64_t most_body_bytes;
} Route;

/* Sets the request's `subject`. Without a match it gives NULL, and a 404 or a 405. */
const Route *routes_find(Request *request, const char *method, const char *path, Reply *refusal);

/* A 400 for a query parameter that the route does not have. */
Reply routes_check_parameters(const Request *request, const Route *route);

/* submissions.c */
Reply post_candidate(Request *request);
Reply post_batch(Request *request);

/* A 503 or a 429 when no more work should come in. */
Reply refuse_if_busy(const Request *request);

/* candidates.c */
Reply list_candidates(Request *request);
Reply get_candidate(Request *request);
Reply get_record(Request *request);
Reply get_received(Request *request);
Reply get_source(Request *request);
Reply get_ptx(Request *request);
Reply get_chain(Request *request);
Reply get_history(Request *request);
Reply get_repair_prompt(Request *request);

/* Waits until `deadline_ms` for the result, and has this status when the work goes on past that. */
Reply reply_result(Request *request, int64_t number, double deadline_ms, unsigned unfinished_status);

/* batches.c */
Reply get_batch(Request *request);
Reply stream_batch(Request *request);
Reply cancel_batch(Request *request);

/* reports.c */
Reply get_stats(Request *request);
Reply get_labels(Request *request);
Reply post_rerun(Request *request);
Reply post_retier(Request *request);
Reply get_policy(Request *request);

/* datasets.c */
Reply get_leaderboard(Request *request);
Reply get_duplicates(Request *request);
Reply get_export(Request *request);
Reply post_export(Request *request);
Reply get_verification(Request *request);

/* rewards.c */
Reply post_reward(Request *request);

/* kernelgym.c */
Reply post_evaluation(Request *request);
Reply get_evaluation(Request *request);

/* sweeps.c */
Reply post_sweep(Request *request);
Reply list_sweeps(Request *request);
Reply get_sweep(Request *request);
Reply get_sweep_cache(Request *request);
Reply post_sweep_cache(Request *request);
Reply get_comparison(Request *request);

/* tasks.c */
Reply list_tasks(Request *request);
Reply get_task(Request *request);
Reply get_task_prompt(Request *request);
Reply post_task(Request *request);

/* status.c */
Reply get_health(Request *request);
Reply get_metrics(Request *request);

/* files.c */
Reply get_openapi(Request *request);
Reply get_dashboard(Request *request);
