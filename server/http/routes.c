#include "server/http/routes.h"

#include <string.h>

#include "server/tuning/cache.h"

#include "server/list.h"

#define DEFAULTS "task model author run target"
#define EXPORT "FILTER as format keep dedupe test_share split split_by seed"

static const Route routes[] = {
    {"POST", "/v1/candidates", ACCESS_SUBMIT, post_candidate, "wait map encoding " DEFAULTS,
     RECORD_MOST_BYTES},
    {"GET", "/v1/candidates", ACCESS_READ, list_candidates, "FILTER order limit cursor total format", 0},
    {"GET", "/v1/candidates/{id}", ACCESS_READ, get_candidate, "wait", 0},
    {"GET", "/v1/candidates/{id}/record", ACCESS_READ, get_record, "", 0},
    {"GET", "/v1/candidates/{id}/received", ACCESS_READ, get_received, "", 0},
    {"GET", "/v1/candidates/{id}/source", ACCESS_READ, get_source, "", 0},
    {"GET", "/v1/candidates/{id}/ptx", ACCESS_READ, get_ptx, "", 0},
    {"GET", "/v1/candidates/{id}/chain", ACCESS_READ, get_chain, "", 0},
    {"GET", "/v1/candidates/{id}/history", ACCESS_READ, get_history, "", 0},
    {"GET", "/v1/candidates/{id}/repair-prompt", ACCESS_READ, get_repair_prompt, "", 0},
    {"POST", "/v1/batches", ACCESS_SUBMIT, post_batch, "map encoding " DEFAULTS, BATCH_MOST_BYTES},
    {"GET", "/v1/batches/{id}", ACCESS_READ, get_batch, "wait", 0},
    {"GET", "/v1/batches/{id}/results", ACCESS_READ, stream_batch, "", 0},
    {"POST", "/v1/batches/{id}/cancel", ACCESS_SUBMIT, cancel_batch, "", 0},
    {"GET", "/v1/stats", ACCESS_READ, get_stats, "FILTER by k p limit", 0},
    {"GET", "/v1/labels", ACCESS_READ, get_labels, "", 0},
    {"GET", "/v1/leaderboard", ACCESS_READ, get_leaderboard, "FILTER by limit", 0},
    {"GET", "/v1/duplicates", ACCESS_READ, get_duplicates, "FILTER match", 0},
    {"GET", "/v1/export", ACCESS_READ, get_export, EXPORT, 0},
    {"POST", "/v1/export", ACCESS_ADMIN, post_export, EXPORT " exclude_by", BATCH_MOST_BYTES},
    {"GET", "/v1/verify", ACCESS_ADMIN, get_verification, "FILTER", 0},
    {"POST", "/v1/rerun", ACCESS_ADMIN, post_rerun, "FILTER", 0},
    {"POST", "/v1/retier", ACCESS_ADMIN, post_retier, "FILTER", 0},
    {"POST", "/v1/sweeps", ACCESS_SUBMIT, post_sweep, "name budget seed task model author target",
     RECORD_MOST_BYTES},
    {"GET", "/v1/sweeps", ACCESS_READ, list_sweeps, "", 0},
    {"GET", "/v1/sweeps/{name}", ACCESS_READ, get_sweep, "wait top format", 0},
    {"GET", "/v1/sweeps/{name}/cache", ACCESS_READ, get_sweep_cache, "sizes device", 0},
    {"POST", "/v1/sweeps/{name}/cache", ACCESS_SUBMIT, post_sweep_cache, "task sizes device",
     CACHE_POSTED_MOST_BYTES},
    {"GET", "/v1/compare", ACCESS_READ, get_comparison,
     "a b by top tie_percent max_flips max_error max_slowdown_percent min_overlap format", 0},
    {"GET", "/v1/policy", ACCESS_READ, get_policy, "", 0},
    {"GET", "/v1/tasks", ACCESS_READ, list_tasks, "", 0},
    {"POST", "/v1/tasks", ACCESS_ADMIN, post_task, "", RECORD_MOST_BYTES},
    {"GET", "/v1/tasks/{name}", ACCESS_READ, get_task, "", 0},
    {"GET", "/v1/tasks/{name}/prompt", ACCESS_READ, get_task_prompt, "target", 0},
    {"POST", "/v1/reward", ACCESS_SUBMIT, post_reward, "wait on_null step " DEFAULTS, REWARD_MOST_BYTES},
    {"POST", "/evaluate", ACCESS_SUBMIT, post_evaluation, "", RECORD_MOST_BYTES},
    {"GET", "/status/{path}", ACCESS_READ, get_evaluation, "", 0},
    {"GET", "/results/{path}", ACCESS_READ, get_evaluation, "", 0},
    {"GET", "/healthz", ACCESS_NONE, get_health, NULL, 0},
    {"GET", "/metrics", ACCESS_READ, get_metrics, NULL, 0},
    {"GET", "/openapi.json", ACCESS_NONE, get_openapi, NULL, 0},
    {"GET", "/", ACCESS_NONE, get_dashboard, NULL, 0},
    {"GET", "/dashboard/{path}", ACCESS_NONE, get_dashboard, NULL, 0},
};

static bool matches(Text pattern, Text path, Text *subject) {
    size_t open = text_find(pattern, 0, "{");
    if (open == pattern.size)
        return text_equals(pattern, path);
    Text after = text_slice(pattern, text_find(pattern, open, "}") + 1, pattern.size);
    size_t end = text_ends_with(pattern, "{path}") ? path.size : text_find(path, open, "/");
    *subject = text_slice(path, open, end);
    return text_equals(text_slice(pattern, 0, open), text_slice(path, 0, open)) && subject->size > 0 &&
           text_equals(after, text_slice(path, end, path.size));
}

const Route *routes_find(Request *request, const char *method, const char *path, Reply *refusal) {
    Text wanted = text_of(path);
    if (wanted.size > 1 && text_ends_with(wanted, "/"))
        wanted.size--;
    SCOPED_BUFFER(methods);
    for (const Route *route = routes; route < routes + COUNT_OF(routes); route++) {
        Text subject = {0};
        if (!matches(text_of(route->path), wanted, &subject))
            continue;
        if (strcmp(route->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0) {
            request->subject = subject.size ? arena_string(&request->arena, subject) : NULL;
            return route;
        }
        buffer_format(&methods, "%s%s", methods.size ? ", " : "", route->method);
    }
    if (methods.size == 0)
        *refusal = reply_problem(MHD_HTTP_NOT_FOUND, "no_route",
                                 "there is no route %.200s; /openapi.json lists them", path);
    else
        *refusal = reply_with_header(
            reply_problem(MHD_HTTP_METHOD_NOT_ALLOWED, "wrong_method", "%.200s takes %s", path, methods.data),
            MHD_HTTP_HEADER_ALLOW, methods.data);
    return NULL;
}

static bool takes_parameter(const Route *route, const char *name) {
    return route->parameters == NULL || list_has(route->parameters, ' ', name) ||
           (list_has(route->parameters, ' ', "FILTER") && filter_has_name(name));
}

Reply routes_check_parameters(const Request *request, const Route *route) {
    for (size_t i = 0; i < request->parameter_count; i++)
        if (!takes_parameter(route, request->parameters[i].name))
            return reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                                 "%s %s has no parameter \"%.60s\"; /openapi.json lists them", route->method,
                                 route->path, request->parameters[i].name);
    return (Reply){0};
}
