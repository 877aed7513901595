#include "server/tuning/sweep.h"

#include "base/json.h"

enum {
    CHUNK_POINTS = 16,
    MOST_SWEEP_BYTES = 1 << 30 /* Each candidate stores its own copy of the record. */
};

typedef struct {
    Service *service;
    Arena *arena;
    const char *name;
    json_t *shared; /* What all its records have in common. */
    Space space;
    Point *points;
    size_t point_count;
} Sweep;

json_t *sweep_read_record(Service *service, RecordReader *reader, Error *error) {
    Entry entry = {0}, second = {0};
    json_t *record = NULL;
    if (!reader_next(reader, &entry) || reader_next(reader, &second))
        error_format(error, "a sweep takes exactly one record");
    else if (!service_admit(service, &entry))
        *error = entry.problem;
    else
        record = json_incref(entry.records[entry.record_count - 1].fields);
    entry_free(&entry);
    entry_free(&second);
    return record;
}

/* Of all that must stay the same when a sweep is resumed. Values, sizes and restrictions may change. */
static Sha256 fingerprint_of(const json_t *record) {
    SCOPED_ARENA(arena);
    json_t *parts = measurement_part(record, "response prompt task target launch defines");
    json_t *names = json_object();
    const char *name;
    json_t *values;
    json_object_foreach(json_object_get(json_object_get(record, "tune"), "parameters"), name, values) {
        json_object_set_new(names, name, json_true());
    }
    json_object_set_new(parts, "parameters", names);
    return sha256_of(text_of(sorted_key(&arena, parts)));
}

void sweep_name(Arena *arena, SweepOrder *order) {
    const json_t *task = json_object_get(order->record, "task");
    const char *task_name = json_get_string(task, "name", json_string_value(task));
    if (order->name == NULL)
        order->name =
            arena_format(arena, "%.64s-%.8s", task_name ? task_name : "", fingerprint_of(order->record).hex);
}

static const Task *task_of(const Sweep *sweep, const json_t *record, Error *error) {
    const json_t *task = json_object_get(record, "task");
    if (json_is_object(task))
        return task_parse(sweep->arena, task, error);
    error_format(error, "a sweep's record must name its `task`");
    return task ? catalogue_find(validator_catalogue(sweep->service->validator), json_string_value(task))
                : NULL;
}

static bool plan(Sweep *sweep, const SweepOrder *order, Error *error) {
    const Task *task = task_of(sweep, order->record, error);
    json_auto_t *tune = json_copy(json_object_get(order->record, "tune"));
    json_t *own_sizes = json_object_get(order->record, "sizes");
    if (json_object_size(own_sizes) > 0 && json_object_get(tune, "sizes") == NULL)
        json_object_set_new(tune, "sizes", json_pack("[O]", own_sizes));
    if (task == NULL || !space_read(&sweep->space, tune, task, error) ||
        !space_points(&sweep->space, order->sampling, sweep->arena, &sweep->points, &sweep->point_count,
                      error))
        return false;
    static const char *const dropped[] = {"tune", "sizes", "id", "repair_of"};
    for (size_t i = 0; i < COUNT_OF(dropped); i++)
        json_object_del(sweep->shared, dropped[i]);
    json_object_set_new(sweep->shared, "run", json_from_string(sweep->name));
    if (json_is_string(json_object_get(sweep->shared, "task")))
        json_object_set_new(sweep->shared, "task", json_string(task->name));
    if (json_dumpb(sweep->shared, NULL, 0, JSON_COMPACT) * sweep->point_count > MOST_SWEEP_BYTES)
        return error_set(error, "%zu copies of this record pass the limit of 1 GiB: give a smaller budget",
                         sweep->point_count);
    json_auto_t *first = space_record(&sweep->space, sweep->points[0], sweep->shared);
    return validator_admits(sweep->service->validator, first, error);
}

/* The record's own `defines` count as parameters with one value. */
static json_t *definition_of(const Sweep *sweep, const json_t *record) {
    json_t *parameters = json_object();
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(record, "defines"), name, value) {
        json_object_set_new(parameters, name, json_pack("[O]", value));
    }
    json_object_update(parameters, sweep->space.parameters);
    return json_pack("{ss sb so sO* ss}", "task", sweep->space.task->name, "imported", false, "parameters",
                     parameters, "restrictions", sweep->space.restrictions, "fingerprint",
                     fingerprint_of(record).hex);
}

static bool is_known(const json_t *subjects, const json_t *record, const Task *task) {
    SCOPED_ARENA(arena);
    json_auto_t *result = json_pack("{ss}", "task", task->name);
    json_auto_t *measurement = measurement_of(record, result);
    return json_object_get(subjects, measurement_subject(&arena, measurement)) != NULL;
}

static Entry entry_of(json_t *record) {
    Entry entry = {.record_count = 1};
    entry.records = ARENA_NEW(&entry.arena, Record);
    *entry.records = (Record){.fields = record, .response = sha256_of(json_get_text(record, "response"))};
    if (json_object_get(record, "prompt"))
        entry.records->prompt = sha256_of(json_get_text(record, "prompt"));
    return entry;
}

/* Takes points from `*next` on. */
static bool queue_chunk(const Sweep *sweep, const json_t *subjects, size_t *next, Id *batch, Error *error) {
    Entry chunk[CHUNK_POINTS];
    size_t count = 0;
    while (count < CHUNK_POINTS && *next < sweep->point_count) {
        json_auto_t *record = space_record(&sweep->space, sweep->points[(*next)++], sweep->shared);
        if (!is_known(subjects, record, sweep->space.task))
            chunk[count++] = entry_of(json_incref(record));
    }
    bool is_queued =
        count == 0 ||
        ((batch->text[0] || store_add_batch(sweep->service->store, &(Idempotency){0}, batch, error)) &&
         queue_add(sweep->service->queue, chunk, count, &(Placement){.batch = batch->text}, error));
    for (size_t i = 0; i < count; i++)
        entry_free(&chunk[i]);
    return is_queued;
}

static bool queue_lacking(const Sweep *sweep, Id *batch, Error *error) {
    json_auto_t *known = NULL, *subjects = json_object();
    if (archive_measurements(sweep->service->store, sweep->name, &known, error) != TUNING_OK)
        return false;
    for (size_t i = 0; i < json_array_size(known); i++)
        json_object_set_new(subjects, measurement_subject(sweep->arena, json_array_get(known, i)),
                            json_true());
    for (size_t next = 0; next < sweep->point_count;)
        if (!queue_chunk(sweep, subjects, &next, batch, error))
            return false;
    return batch->text[0] == '\0' || store_close_batch(sweep->service->store, batch->text, error);
}

static bool queue_unjudged(const Sweep *sweep, Error *error) {
    Filter filter = {.arena = sweep->arena};
    int64_t *numbers;
    size_t count;
    return filter_add(&filter, "run", sweep->name, error) && filter_add(&filter, "status", "error", error) &&
           filter_add(&filter, "status", "cancelled", error) &&
           queue_rerun(sweep->service->queue, &filter, sweep->arena, &numbers, &count, error);
}

TuningStatus sweep_start(Service *service, const SweepOrder *order, Id *batch, Error *error) {
    SCOPED_ARENA(arena);
    json_auto_t *shared = json_copy(order->record);
    Sweep sweep = {.service = service, .arena = &arena, .name = order->name, .shared = shared};
    *batch = (Id){0};
    if (!plan(&sweep, order, error))
        return TUNING_INVALID;
    json_auto_t *definition = definition_of(&sweep, order->record);
    TuningStatus status = archive_put_sweep(service->store, sweep.name, definition, NULL, error);
    if (status != TUNING_OK)
        return status;
    return queue_unjudged(&sweep, error) && queue_lacking(&sweep, batch, error) &&
                   store_flush(service->store, error)
               ? TUNING_OK
               : TUNING_FAULT;
}
