/* GET /healthz and GET /metrics. */
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "server/http/routes.h"

static json_t *describe_health(const Request *request) {
    Service *service = request->service;
    QueueLoad load = queue_load(service->queue);
    const char *trouble = service_trouble(service);
    json_t *health = json_pack("{ss sb}", "status", trouble ? trouble : "ok", "ready", trouble == NULL);
    if (request->access < ACCESS_READ)
        return health;
    json_object_update_missing_new(health, service_health(service));
    json_object_update_new(health,
                           json_pack("{ss sf s{sI sI sI sI sf}}", "version", KASSAY_VERSION, "uptime_seconds",
                                     (clock_ms() - service->started_ms) / 1000, "queue", "waiting",
                                     (json_int_t)load.waiting, "running", (json_int_t)load.running, "limit",
                                     (json_int_t)request->options->queue_limit, "finished",
                                     (json_int_t)load.finished, "per_second", load.per_second));
    return health;
}

Reply get_health(Request *request) {
    json_t *health = describe_health(request);
    return reply_json(json_get_bool(health, "ready", false) ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
                      health);
}

static double resident_bytes(Arena *arena) {
    Text pages;
    if (!file_read(arena, "/proc/self/statm", 256, &pages, &(Error){0}))
        return 0;
    return strtod(pages.data + text_find(pages, 0, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
}

static void write_devices(Request *request, const json_t *devices, Buffer *out) {
    static const char name[] = "kassay_gpu_busy_seconds_total";
    metrics_write_heading(out, name, "counter", "Time for which each GPU was at work.");
    for (size_t i = 0, first = 0; i < json_array_size(devices); i++) {
        const json_t *device = json_array_get(devices, i);
        Text worker = json_get_text(device, "worker");
        if (!text_equals(worker, json_get_text(json_array_get(devices, first), "worker")))
            first = i;
        metrics_write_value(out, name, "device",
                            arena_format(&request->arena, "%.*s%s%zu: %s", TEXT_ARGS(worker),
                                         worker.size ? "/" : "", i - first,
                                         json_get_string(device, "name", "")),
                            json_get_double(device, "busy_seconds", 0));
    }
}

static void write_workers(const json_t *workers, Buffer *out) {
    static const struct {
        const char *name, *type, *help, *member;
    } figures[] = {
        {"kassay_worker_running", "gauge", "Records that each machine has in hand.", "running"},
        {"kassay_worker_finished_total", "counter", "Records that each machine has done.", "finished"},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        metrics_write_heading(out, figures[i].name, figures[i].type, figures[i].help);
        for (size_t j = 0; j < json_array_size(workers); j++) {
            const json_t *worker = json_array_get(workers, j);
            metrics_write_value(out, figures[i].name, "worker", json_get_string(worker, "name", ""),
                                json_get_double(worker, figures[i].member, 0));
        }
    }
}

Reply get_metrics(Request *request) {
    json_auto_t *health = describe_health(request);
    const json_t *queue = json_object_get(health, "queue"), *workers = json_object_get(health, "workers");
    double jobs = 0;
    for (size_t i = 0; i < json_array_size(workers); i++)
        jobs += json_get_double(json_array_get(workers, i), "jobs", 0);
    const struct {
        const char *name, *type, *help;
        double value;
    } figures[] = {
        {"kassay_ready", "gauge", "1 while work is being done.", json_get_bool(health, "ready", false)},
        {"kassay_queue_waiting", "gauge", "Records that wait.", json_get_double(queue, "waiting", 0)},
        {"kassay_queue_running", "gauge", "Records being validated.", json_get_double(queue, "running", 0)},
        {"kassay_workers", "gauge", "Machines that take work.", (double)json_array_size(workers)},
        {"kassay_jobs", "gauge", "Records that they can take at once.", jobs},
        {"kassay_worker_restarts_total", "counter", "Worker processes replaced.",
         json_get_double(health, "worker_restarts", 0)},
        {"kassay_database_bytes", "gauge", "The database's size.",
         (double)store_size_bytes(request->service->store)},
        {"process_resident_memory_bytes", "gauge", "The server's own memory.",
         resident_bytes(&request->arena)},
    };
    SCOPED_BUFFER(out);
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        metrics_write_heading(&out, figures[i].name, figures[i].type, figures[i].help);
        metrics_write_value(&out, figures[i].name, NULL, NULL, figures[i].value);
    }
    write_workers(workers, &out);
    write_devices(request, json_object_get(health, "devices"), &out);
    metrics_write(request->service->metrics, &out);
    return reply_bytes(MHD_HTTP_OK, "text/plain; version=0.0.4; charset=utf-8", buffer_text(&out));
}
