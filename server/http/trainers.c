#include "server/http/trainers.h"

#include <math.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/http/routes.h"

enum {
    /* A client that has timed out tries again after a second, and must be missed before then. */
    POLL_MS = 200
};

/* Before each further job for a candidate whose last one ended in a fault. */
static const double retry_pauses_ms[] = {1000, 4000};

static bool is_over(const Request *request, double deadline_ms) {
    return clock_ms() >= deadline_ms || request_is_abandoned(request);
}

Reply trainer_await_room(const Request *request, double deadline_ms) {
    Service *service = request->service;
    for (QueueLoad load; !(load = queue_load(service->queue)).is_stopping;) {
        int64_t count = load.waiting;
        Error error;
        if (count >= request->options->queue_limit &&
            !store_count_urgent_jobs(service->store, &count, &error))
            return reply_fault(request, &error);
        if (count < request->options->queue_limit)
            return (Reply){0};
        if (is_over(request, deadline_ms))
            break;
        queue_pause(service->queue, POLL_MS);
    }
    return refuse_if_busy(request);
}

static bool await_result(const Request *request, int64_t number, double deadline_ms) {
    Queue *queue = request->service->queue;
    for (;;) {
        double until_ms = fmin(deadline_ms, clock_ms() + POLL_MS);
        if (queue_wait(queue, number, until_ms))
            return true;
        /* The wait ends early only when the queue has closed or the store has failed. */
        if (clock_ms() + 1 < until_ms || is_over(request, deadline_ms))
            return false;
    }
}

static bool pause_before_retry(const Request *request, double pause_ms, double deadline_ms) {
    double until_ms = clock_ms() + pause_ms;
    while (clock_ms() < until_ms && !is_over(request, deadline_ms))
        if (!queue_pause(request->service->queue, POLL_MS))
            return false;
    return true;
}

bool trainer_await_results(const Request *request, const int64_t *numbers, size_t count, double deadline_ms) {
    SCOPED_ARENA(arena);
    int64_t *faulted = ARENA_ARRAY(&arena, int64_t, count + 1);
    for (;;) {
        size_t faulted_count = 0;
        double pause_ms = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t faults;
            if (!await_result(request, numbers[i], deadline_ms) ||
                !store_count_faults(request->service->store, numbers[i], &faults, &(Error){0}))
                return false;
            if (faults > 0 && faults <= (int64_t)COUNT_OF(retry_pauses_ms)) {
                faulted[faulted_count++] = numbers[i];
                pause_ms = fmax(pause_ms, retry_pauses_ms[faults - 1]);
            }
        }
        if (faulted_count == 0)
            return true;
        if (!pause_before_retry(request, pause_ms, deadline_ms) ||
            !queue_add_jobs(request->service->queue, faulted, faulted_count, true, &(Error){0}))
            return false;
    }
}

/* A fleet's workers may differ, so there only the result can tell. */
static bool lacks_pytorch(Service *service, const json_t *result) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (text_is(json_get_text(json_array_get(findings, i), "code"), "needs_pytorch"))
            return true;
    if (service->fleet)
        return false;
    json_auto_t *health = validator_health(service->validator);
    return json_object_get(health, "pytorch") == NULL;
}

static bool poses_pytorch(Service *service, const json_t *record, const json_t *result) {
    const char *name = json_get_string(result, "task", NULL);
    const json_t *own_task = json_object_get(record, "task");
    if (json_is_object(own_task))
        return json_object_get(own_task, "reference_pytorch") != NULL;
    const Task *task = name ? catalogue_find(validator_catalogue(service->validator), name) : NULL;
    return name == NULL || (task && task->pytorch.size > 0);
}

const char *trainer_setup_fault(const Request *request, const json_t *record, const json_t *result) {
    if (!text_is(json_get_text(result, "status"), "done"))
        return NULL;
    if (json_get_string(result, "problem", NULL) == NULL)
        return "no_task: neither its label nor its prompt gives a task or a PyTorch problem. Name the "
               "dataset's column of labels in the trainer's settings";
    if (poses_pytorch(request->service, record, result) && lacks_pytorch(request->service, result))
        return "needs_python: its problem is PyTorch's, and the server has no PyTorch. Run `kassay setup` "
               "and restart the server, or give it --python";
    return NULL;
}

const json_t *trainer_verdict(const json_t *result) {
    const json_t *provisional = json_object_get(result, "provisional");
    return json_is_object(provisional) ? provisional : result;
}

const char *trainer_no_reward_cause(const json_t *result) {
    const json_t *findings = json_object_get(result, "findings");
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (json_get_string(json_array_get(findings, i), "reason", NULL))
            return json_get_string(json_array_get(findings, i), "message", "");
    return json_get_string(result, "error", "there is no verdict");
}
