/* What is under /v1/tasks. */
#include "base/json.h"
#include "server/http/routes.h"
#include "validator/task/target.h"
#include "validator/verify/verify.h"

static Catalogue *catalogue_of(const Request *request) {
    return validator_catalogue(request->service->validator);
}

static Reply refuse_unknown(const Request *request) {
    return reply_problem(MHD_HTTP_NOT_FOUND, "not_found", "there is no task \"%.100s\"; /v1/tasks lists them",
                         request->subject);
}

Reply list_tasks(Request *request) {
    json_t *items = json_array();
    for (size_t i = 0; i < catalogue_count(catalogue_of(request)); i++)
        json_array_append_new(items, task_summary(catalogue_at(catalogue_of(request), i)));
    return reply_json(MHD_HTTP_OK, json_pack("{so}", "items", items));
}

Reply get_task(Request *request) {
    const Task *task = catalogue_find(catalogue_of(request), request->subject);
    return task ? reply_json(MHD_HTTP_OK, task_summary(task)) : refuse_unknown(request);
}

Reply get_task_prompt(Request *request) {
    const Task *task = catalogue_find(catalogue_of(request), request->subject);
    const char *target = request_parameter(request, "target");
    if (task == NULL)
        return refuse_unknown(request);
    if (target && target_find(target) == NULL)
        return reply_problem(MHD_HTTP_BAD_REQUEST, "invalid_parameter",
                             "target: \"%.40s\" is not a known GPU, such as sm_120a", target);
    return reply_text(text_of(
        task_prompt(&request->arena, task, target ? target : validator_target(request->service->validator))));
}

Reply post_task(Request *request) {
    Store *store = request->service->store;
    Error error;
    json_auto_t *definition = body_json(&request->body, RECORD_MOST_BYTES, &error);
    if (definition == NULL || !catalogue_admits(catalogue_of(request), definition, &error))
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_task", "%s", error.message);
    const Task *tried = task_parse(&request->arena, definition, &error);
    json_auto_t *report = tried ? task_verify(request->service->validator, tried, (VerifyOptions){0}) : NULL;
    if (!json_get_bool(report, "passed", false))
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_task",
                             "the task fails `kassay task verify`: %s",
                             report ? json_get_string(report, "reason", "") : error.message);
    if (!store_add_task(store, json_get_string(definition, "name", ""), definition, &error) ||
        !store_flush(store, &error))
        return reply_fault(request, &error);
    const Task *task = catalogue_add(catalogue_of(request), definition, &error);
    return task ? reply_json(MHD_HTTP_CREATED, task_summary(task)) : reply_fault(request, &error);
}
