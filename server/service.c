#include "server/service.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/log.h"
#include "validator/parsing/parsing.h"

static bool restore_tasks(Service *service, Error *error) {
    json_auto_t *definitions = store_tasks(service->store, error);
    for (size_t i = 0; i < json_array_size(definitions); i++) {
        Error problem;
        if (!catalogue_add(validator_catalogue(service->validator), json_array_get(definitions, i), &problem))
            log_message(LOG_LEVEL_WARNING, "stored_task_refused", problem.message);
    }
    return definitions != NULL;
}

static bool start_consumer(Service *service, const ServiceOptions *options, Error *error) {
    if (options->fleet.broker.urls)
        service->fleet = fleet_start(&options->fleet, service->queue, service->validator, error);
    else
        service->runners = runners_start(service->queue, service->validator, options->validator.jobs);
    return service->fleet || service->runners;
}

Service *service_start(const ServiceOptions *options, Error *error) {
    Service *service = memory_new(1, sizeof *service);
    service->started_ms = clock_ms();
    service->metrics = metrics_new();
    ValidatorOptions validator = options->validator;
    validator.only_admits = options->fleet.broker.urls != NULL;
    if ((service->store = store_open(options->database, options->access, error)) &&
        (service->validator = validator_new(&validator, error)) && restore_tasks(service, error) &&
        (service->queue = queue_new(service->store, service->metrics, options->resumes, error)) &&
        start_consumer(service, options, error))
        return service;
    service_free(service);
    return NULL;
}

void service_free(Service *service) {
    if (service == NULL)
        return;
    if (service->queue)
        queue_drain(service->queue, 0);
    runners_free(service->runners);
    fleet_free(service->fleet);
    queue_free(service->queue);
    if (service->validator)
        validator_free(service->validator);
    store_close(service->store);
    metrics_free(service->metrics);
    free(service);
}

/* Unlike a `task`, a `problem_name` that is unknown is no error: the task is then looked for in the prompt.
 */
static bool adopt_problem_name(Catalogue *catalogue, json_t *record) {
    SCOPED_ARENA(arena);
    Text name = json_get_text(record, "problem_name");
    if (name.size == 0 || record_has_problem(record))
        return false;
    name.size -= text_ends_with(name, ".py") ? strlen(".py") : 0;
    const Task *task = catalogue_find(catalogue, arena_string(&arena, name));
    if (task)
        json_object_update_new(record,
                               json_pack("{ss sb}", "task", task->name, TASK_FROM_PROBLEM_NAME, true));
    return task != NULL;
}

/* PTX that gives no task leaves the record without one. */
static bool adopt_decompilation(json_t *record, Error *error) {
    json_auto_t *answer =
        parsing_decompilation(json_get_text(record, "input"), json_object_get(record, "launch"), error);
    if (json_is_object(json_object_get(answer, "task")))
        json_object_set(record, "task", json_object_get(answer, "task"));
    else if (answer && json_object_get(record, "meta") == NULL)
        json_object_set_new(record, "meta",
                            json_pack("{ss}", "ptx_refused", json_get_string(answer, "refusal", "")));
    return answer != NULL;
}

bool service_admit(Service *service, Entry *entry) {
    for (size_t i = 0; i < entry->record_count; i++) {
        json_t *record = entry->records[i].fields;
        bool is_decompilation = record_has_ptx(record) && json_object_get(record, "task") == NULL;
        if (is_decompilation || adopt_problem_name(validator_catalogue(service->validator), record))
            entry->is_verbatim = false;
        Error problem;
        if ((is_decompilation && !adopt_decompilation(record, &problem)) ||
            !validator_admits(service->validator, record, &problem))
            return entry_refuse(entry, &problem);
    }
    return entry->record_count > 0;
}

const char *service_trouble(Service *service) {
    if (queue_load(service->queue).is_stopping)
        return "stopping";
    if (store_is_full(service->store))
        return "storage_full";
    if (service->fleet)
        return fleet_trouble(service->fleet);
    return validator_ready(service->validator) ? NULL : "waiting_for_gpu";
}

json_t *service_health(Service *service) {
    json_t *health = validator_health(service->validator);
    if (service->fleet)
        fleet_describe(service->fleet, health);
    else
        json_object_set_new(health, "workers", runners_describe(service->runners));
    return health;
}
