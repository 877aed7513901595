#include "server/fleet/roster.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/fleet/order.h"
#include "server/log.h"

enum {
    MOST_WORKERS = 4096,
    MOST_JOBS = 1024,
    MOST_DEVICES = 64,
    MOST_REPORT_BYTES = 64 << 10
};

struct Roster {
    double patience_ms;
    pthread_mutex_t lock;
    json_t *workers;  /* By name, as /healthz shows them. */
    json_t *heard_ms; /* By name. */
    json_t *jobs;     /* Of the ready workers, by target; under "" for all of them. */
};

Roster *roster_new(double patience_ms) {
    Roster *roster = memory_new(1, sizeof *roster);
    *roster = (Roster){patience_ms, PTHREAD_MUTEX_INITIALIZER, json_object(), json_object(), json_object()};
    return roster;
}

void roster_free(Roster *roster) {
    if (roster == NULL)
        return;
    json_decref(roster->workers);
    json_decref(roster->heard_ms);
    json_decref(roster->jobs);
    free(roster);
}

static json_t *word_at(const json_t *object, const char *key) {
    return json_from_text(text_cut(text_of(json_get_string(object, key, "")), WORKER_MOST_NAME_BYTES));
}

static json_t *count_at(const json_t *object, const char *key, double most) {
    return json_integer((json_int_t)fmin(fmax(json_get_double(object, key, 0), 0), most));
}

static json_t *known_targets(const json_t *names) {
    json_t *targets = json_array();
    for (size_t i = 0; i < json_array_size(names) && i < target_count(); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name && target_find(name))
            json_array_append_new(targets, json_string(name));
    }
    return targets;
}

static json_t *devices_of(const json_t *report) {
    const json_t *claimed = json_object_get(report, "devices");
    json_t *devices = json_array();
    for (size_t i = 0; i < json_array_size(claimed) && i < MOST_DEVICES; i++) {
        const json_t *device = json_array_get(claimed, i);
        json_array_append_new(
            devices, json_pack("{so so so so so sf}", "worker", word_at(report, "name"), "name",
                               word_at(device, "name"), "arch", word_at(device, "arch"), "memory_bytes",
                               count_at(device, "memory_bytes", 1e15), "state", word_at(device, "state"),
                               "busy_seconds", json_get_double(device, "busy_seconds", 0)));
    }
    return devices;
}

static json_t *worker_of(const json_t *report) {
    return json_pack("{so sb so so so so so so so}", "name", word_at(report, "name"), "ready",
                     json_get_bool(report, "ready", false), "jobs", count_at(report, "jobs", MOST_JOBS),
                     "running", count_at(report, "running", 1e6), "finished",
                     count_at(report, "finished", 1e15), "restarts",
                     count_at(report, "worker_restarts", 1e12), "targets",
                     known_targets(json_object_get(report, "targets")), "version", word_at(report, "version"),
                     "devices", devices_of(report));
}

static void add_to(json_t *counts, const char *key, int64_t amount) {
    json_object_set_new(counts, key, json_integer(json_get_integer(counts, key, 0) + amount));
}

/* `sign` is 1 for a worker that comes, and -1 for one that goes. */
static void count_jobs(Roster *roster, const json_t *worker, int sign) {
    if (!json_get_bool(worker, "ready", false))
        return;
    const json_t *targets = json_object_get(worker, "targets");
    int64_t jobs = sign * json_get_integer(worker, "jobs", 0);
    add_to(roster->jobs, "", jobs);
    for (size_t i = 0; i < json_array_size(targets); i++)
        add_to(roster->jobs, json_string_value(json_array_get(targets, i)), jobs);
}

static void forget(Roster *roster, const char *name, LogLevel level, const char *event) {
    log_event(level, event, json_pack("{ss}", "worker", name));
    count_jobs(roster, json_object_get(roster->workers, name), -1);
    json_object_del(roster->workers, name);
    json_object_del(roster->heard_ms, name);
}

bool roster_hear(Roster *roster, Text report) {
    json_auto_t *claims = report.size <= MOST_REPORT_BYTES ? json_parse(report, &(Error){0}) : NULL;
    json_auto_t *worker = worker_of(claims);
    const char *name = json_get_string(worker, "name", "");
    if (name[0] == '\0')
        return false;
    pthread_mutex_lock(&roster->lock);
    const json_t *before = json_object_get(roster->workers, name);
    bool is_news = !json_get_bool(before, "ready", false) && json_get_bool(worker, "ready", false);
    if (json_get_bool(claims, "is_leaving", false)) {
        forget(roster, name, LOG_LEVEL_INFO, "worker_left");
    } else if (before || json_object_size(roster->workers) < MOST_WORKERS) {
        if (before == NULL)
            log_event(LOG_LEVEL_INFO, "worker_joined", json_pack("{ss}", "worker", name));
        count_jobs(roster, before, -1);
        count_jobs(roster, worker, 1);
        json_object_set(roster->workers, name, worker);
        json_object_set_new(roster->heard_ms, name, json_real(clock_ms()));
    }
    pthread_mutex_unlock(&roster->lock);
    return is_news;
}

void roster_forget_silent(Roster *roster) {
    pthread_mutex_lock(&roster->lock);
    double earliest_ms = clock_ms() - roster->patience_ms;
    const char *name;
    json_t *heard_ms;
    void *next;
    json_object_foreach_safe(roster->heard_ms, next, name, heard_ms) {
        if (json_real_value(heard_ms) < earliest_ms)
            forget(roster, name, LOG_LEVEL_WARNING, "worker_silent");
    }
    pthread_mutex_unlock(&roster->lock);
}

int64_t roster_jobs(Roster *roster, const char *target) {
    pthread_mutex_lock(&roster->lock);
    int64_t jobs = json_get_integer(roster->jobs, target ? target : "", 0);
    pthread_mutex_unlock(&roster->lock);
    return jobs;
}

void roster_describe(Roster *roster, json_t *health) {
    json_t *workers = json_array(), *devices = json_array();
    json_int_t restarts = 0;
    pthread_mutex_lock(&roster->lock);
    const char *name;
    json_t *worker;
    json_object_foreach(roster->workers, name, worker) {
        json_t *shown = json_deep_copy(worker);
        restarts += json_get_integer(shown, "restarts", 0);
        json_array_extend(devices, json_object_get(shown, "devices"));
        json_object_del(shown, "devices");
        json_array_append_new(workers, shown);
    }
    pthread_mutex_unlock(&roster->lock);
    const char *engine = json_array_size(devices) > 0 ? "gpu" : "cpu";
    json_object_update_new(health, json_pack("{ss so so sI}", "engine", engine, "workers", workers, "devices",
                                             devices, "worker_restarts", restarts));
}
