#include "server/fleet/fleet.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/fleet/flights.h"
#include "server/fleet/roster.h"
#include "server/log.h"

enum {
    /* With twice the workers' jobs and these, a worker that asks finds an order waiting. */
    SPARE_ORDERS = 8,
    MEND_MS = 250
};

/* The jobs of one target and urgency. */
typedef struct {
    const Target *target;
    bool is_urgent;
    int64_t sent;  /* And not yet answered. */
    int64_t *keys; /* From `first` to `count`: of those that found no room. */
    size_t first, count, capacity;
} Line;

struct Fleet {
    Queue *queue;
    Validator *validator;
    Broker *broker;
    Flights *flights;
    Roster *roster;
    pthread_t taker, feeder;
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t room_made;
    bool is_stopped;
    Line *lines;
    size_t line_count;
};

typedef struct {
    Fleet *fleet;
    Line *line;
    Job job;
} SentJob;

static bool has_room(Fleet *fleet, const Line *line) {
    int64_t jobs = roster_jobs(fleet->roster, line->target->name);
    return jobs > 0 && line->sent < 2 * jobs + SPARE_ORDERS;
}

static void free_place(Fleet *fleet, Line *line) {
    pthread_mutex_lock(&fleet->lock);
    line->sent--;
    pthread_cond_signal(&fleet->room_made);
    pthread_mutex_unlock(&fleet->lock);
}

static void land_job(void *context, Verdict *verdict, const Error *fault) {
    SentJob *sent = context;
    free_place(sent->fleet, sent->line);
    if (fault)
        log_message(LOG_LEVEL_WARNING, "service_fault", fault->message);
    if (verdict || fault)
        queue_finish(sent->fleet->queue, &sent->job, verdict, fault);
    else
        queue_abandon(sent->fleet->queue, &sent->job);
    if (verdict)
        verdict_free(verdict);
    free(sent);
}

/* The job has its place in `line->sent` already. */
static void send_job(Fleet *fleet, Line *line, const Job *job) {
    SentJob *sent = memory_new(1, sizeof *sent);
    *sent = (SentJob){fleet, line, *job};
    Order order;
    Error fault;
    if (order_make(fleet->validator, job->record, job_manner(job), &order, &fault))
        flights_send(fleet->flights, order, land_job, sent);
    else
        land_job(sent, NULL, &fault);
}

static void defer(Line *line, int64_t key) {
    if (line->count == line->capacity) {
        line->count -= line->first;
        if (line->first > 0)
            memmove(line->keys, line->keys + line->first, line->count * sizeof *line->keys);
        line->first = 0;
        line->capacity = 2 * line->count + 1;
        line->keys = memory_resize(line->keys, line->capacity, sizeof *line->keys);
    }
    line->keys[line->count++] = key;
}

/* A record whose target is unknown goes with the usual one, and fails there. */
static Line *line_of(Fleet *fleet, const Job *job) {
    const Target *target = order_target(fleet->validator, job->record);
    target = target ? target : order_target(fleet->validator, NULL);
    Line *line = fleet->lines;
    while (line->target != target || line->is_urgent != job->is_urgent)
        line++;
    return line;
}

static void *take_jobs(void *context) {
    Fleet *fleet = context;
    for (Job job; queue_take(fleet->queue, &job);) {
        Line *line = line_of(fleet, &job);
        pthread_mutex_lock(&fleet->lock);
        bool goes_now = line->first == line->count && has_room(fleet, line);
        line->sent += goes_now;
        if (!goes_now) {
            defer(line, job.key);
            queue_abandon(fleet->queue, &job);
        }
        pthread_mutex_unlock(&fleet->lock);
        if (goes_now)
            send_job(fleet, line, &job);
    }
    return NULL;
}

/* Sends the line's next deferred job, if it has one and room for it. Called with the lock. */
static bool feed(Fleet *fleet, Line *line) {
    if (line->first == line->count || !has_room(fleet, line))
        return false;
    Job job;
    if (!queue_take_again(fleet->queue, line->keys[line->first], line->is_urgent, &job))
        return false;
    line->first++;
    if (job.key == 0)
        return true;
    line->sent++;
    pthread_mutex_unlock(&fleet->lock);
    send_job(fleet, line, &job);
    pthread_mutex_lock(&fleet->lock);
    return true;
}

static void *feed_lines(void *context) {
    Fleet *fleet = context;
    double mend_ms = 0;
    pthread_mutex_lock(&fleet->lock);
    while (!fleet->is_stopped) {
        if (clock_ms() >= mend_ms) {
            pthread_mutex_unlock(&fleet->lock);
            roster_forget_silent(fleet->roster);
            flights_mend(fleet->flights);
            mend_ms = clock_ms() + MEND_MS;
            pthread_mutex_lock(&fleet->lock);
        }
        bool has_fed = false;
        for (size_t i = 0; i < fleet->line_count; i++)
            has_fed |= feed(fleet, &fleet->lines[i]);
        if (!has_fed)
            clock_wait_until(&fleet->room_made, &fleet->lock, mend_ms);
    }
    pthread_mutex_unlock(&fleet->lock);
    return NULL;
}

/* A call of validator_run, such as a task's verification. */
typedef struct {
    sem_t landed;
    Verdict *verdict;
    Error *error;
} Call;

static void land_call(void *context, Verdict *verdict, const Error *fault) {
    Call *call = context;
    if (verdict)
        *call->verdict = *verdict;
    else
        error_format(call->error, "%s", fault ? fault->message : "the server is stopping");
    sem_post(&call->landed);
}

static bool run_on_worker(void *context, const json_t *record, unsigned manner, Verdict *verdict,
                          Error *error) {
    Fleet *fleet = context;
    Order order;
    if (!order_make(fleet->validator, record, manner, &order, error))
        return false;
    if (roster_jobs(fleet->roster, order.target->name) == 0) {
        json_decref(order.body);
        return error_set(error, "no worker takes %s", order.target->name);
    }
    Call call = {.verdict = verdict, .error = error};
    sem_init(&call.landed, 0, 0);
    flights_send(fleet->flights, order, land_call, &call);
    while (sem_wait(&call.landed) != 0) {
    }
    sem_destroy(&call.landed);
    return verdict->result != NULL;
}

static void hear_report(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                        void *context) {
    (void)connection;
    (void)subscription;
    Fleet *fleet = context;
    if (roster_hear(fleet->roster, broker_bytes(message)))
        pthread_cond_signal(&fleet->room_made);
    natsMsg_Destroy(message);
}

static void release(Fleet *fleet) {
    flights_free(fleet->flights);
    broker_free(fleet->broker); /* It waits for the thread that hears reports. */
    roster_free(fleet->roster);
    for (size_t i = 0; i < fleet->line_count; i++)
        free(fleet->lines[i].keys);
    free(fleet->lines);
    free(fleet);
}

Fleet *fleet_start(const FleetOptions *options, Queue *queue, Validator *validator, Error *error) {
    Fleet *fleet = memory_new(1, sizeof *fleet);
    *fleet = (Fleet){.queue = queue,
                     .validator = validator,
                     .roster = roster_new(1e3 * options->deadline_seconds),
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .room_made = PTHREAD_COND_INITIALIZER,
                     .lines = memory_new(2 * target_count(), sizeof(Line)),
                     .line_count = 2 * target_count()};
    for (size_t i = 0; i < fleet->line_count; i++)
        fleet->lines[i] = (Line){.target = target_at(i / 2), .is_urgent = i % 2 == 0};
    fleet->broker = broker_new(&options->broker, "kassay serve", error);
    if (fleet->broker)
        fleet->flights =
            flights_new(fleet->broker, validator_policy(validator), options->deadline_seconds, error);
    if (fleet->flights == NULL ||
        !broker_subscribe(fleet->broker, SUBJECT_WORKERS, hear_report, fleet, error)) {
        release(fleet);
        return NULL;
    }
    validator_delegate(validator, run_on_worker, fleet);
    if (pthread_create(&fleet->taker, NULL, take_jobs, fleet) != 0 ||
        pthread_create(&fleet->feeder, NULL, feed_lines, fleet) != 0)
        _exit(EXIT_OUT_OF_MEMORY);
    return fleet;
}

void fleet_stop(Fleet *fleet) {
    if (fleet)
        flights_close(fleet->flights);
}

void fleet_free(Fleet *fleet) {
    if (fleet == NULL)
        return;
    pthread_mutex_lock(&fleet->lock);
    fleet->is_stopped = true;
    pthread_cond_signal(&fleet->room_made);
    pthread_mutex_unlock(&fleet->lock);
    pthread_join(fleet->taker, NULL);
    pthread_join(fleet->feeder, NULL);
    release(fleet);
}

const char *fleet_trouble(Fleet *fleet) {
    if (!broker_is_connected(fleet->broker))
        return "waiting_for_broker";
    return roster_jobs(fleet->roster, NULL) == 0 ? "waiting_for_workers" : NULL;
}

void fleet_describe(Fleet *fleet, json_t *health) {
    roster_describe(fleet->roster, health);
    json_t *unserved = json_array();
    pthread_mutex_lock(&fleet->lock);
    for (const Line *pair = fleet->lines; pair < fleet->lines + fleet->line_count; pair += 2) {
        bool has_work =
            pair[0].sent + pair[1].sent > 0 || pair[0].first < pair[0].count || pair[1].first < pair[1].count;
        if (has_work && roster_jobs(fleet->roster, pair->target->name) == 0)
            json_array_append_new(unserved, json_string(pair->target->name));
    }
    pthread_mutex_unlock(&fleet->lock);
    json_object_set_new(health, "unserved_targets", unserved);
}
