#include "server/queue/queue.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "server/log.h"
#include "server/store/query.h"

enum {
    RATE_SECONDS = 60,
    STORE_RETRY_MS = 500,
    RERUN_CHUNK = 1024
};

typedef enum {
    QUEUE_OPEN,
    QUEUE_DRAINING,
    QUEUE_CLOSED,
} QueueState;

typedef struct Waiter {
    LIST_ENTRY(Waiter) siblings;
    int64_t number;
    bool is_woken;
    pthread_cond_t woken;
} Waiter;

struct Queue {
    Store *store;
    Metrics *metrics;
    Groups *groups;
    double started_ms;
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t job_added, state_changed;
    QueueState state;
    int64_t last_taken[2]; /* The key of the last job, by urgency. */
    bool may_have_urgent;
    int64_t unfinished, finished;
    int64_t *running; /* Candidates' numbers. */
    size_t running_count;
    LIST_HEAD(, Waiter) waiters;
    struct {
        int64_t second, count;
    } recent[RATE_SECONDS];
};

Queue *queue_new(Store *store, Metrics *metrics, bool resumes, Error *error) {
    int64_t count, last_key;
    if (!store_count_jobs(store, &count, &last_key, error))
        return NULL;
    Queue *queue = memory_new(1, sizeof *queue);
    *queue = (Queue){.store = store, .metrics = metrics, .started_ms = clock_ms(), .may_have_urgent = true};
    queue->groups = groups_new();
    pthread_mutex_init(&queue->lock, NULL);
    pthread_cond_init(&queue->job_added, NULL);
    pthread_cond_init(&queue->state_changed, NULL);
    queue->unfinished = resumes ? count : 0;
    queue->last_taken[false] = queue->last_taken[true] = resumes ? 0 : last_key;
    return queue;
}

void queue_free(Queue *queue) {
    if (queue == NULL)
        return;
    groups_free(queue->groups);
    free(queue->running);
    free(queue);
}

Groups *queue_groups(Queue *queue) {
    return queue->groups;
}

static void announce(Queue *queue, int64_t job_count, bool is_urgent) {
    pthread_mutex_lock(&queue->lock);
    queue->unfinished += job_count;
    queue->may_have_urgent |= is_urgent;
    if (job_count == 1)
        pthread_cond_signal(&queue->job_added);
    else
        pthread_cond_broadcast(&queue->job_added);
    pthread_mutex_unlock(&queue->lock);
}

/* 0 wakes them all. */
static void wake_waiters(Queue *queue, int64_t number) {
    Waiter *waiter;
    LIST_FOREACH(waiter, &queue->waiters, siblings) {
        if (number == 0 || waiter->number == number) {
            waiter->is_woken = true;
            pthread_cond_signal(&waiter->woken);
        }
    }
}

bool queue_add(Queue *queue, Entry *entries, size_t count, const Placement *placement, Error *error) {
    int64_t job_count;
    if (!store_add(queue->store, entries, count, placement, &job_count, error))
        return false;
    announce(queue, job_count, placement->is_urgent);
    return true;
}

bool queue_add_jobs(Queue *queue, const int64_t *numbers, size_t count, bool is_urgent, Error *error) {
    int64_t job_count;
    if (!store_add_jobs(queue->store, numbers, count, is_urgent, &job_count, error))
        return false;
    announce(queue, job_count, is_urgent);
    return true;
}

bool queue_cancel_batch(Queue *queue, const char *batch, Error *error) {
    int64_t job_count;
    if (!store_cancel_batch(queue->store, batch, &job_count, error))
        return false;
    pthread_mutex_lock(&queue->lock);
    queue->unfinished -= job_count;
    wake_waiters(queue, 0);
    pthread_mutex_unlock(&queue->lock);
    return true;
}

bool queue_rerun(Queue *queue, const Filter *filter, Arena *arena, int64_t **numbers, size_t *count,
                 Error *error) {
    Selection selection = {.store = queue->store, .filter = filter};
    *numbers = NULL;
    *count = 0;
    for (int64_t number; selection_next(&selection, &number, error);)
        *ARENA_PUSH(arena, *numbers, *count) = number;
    for (size_t at = 0; at < *count && !selection.failed; at += RERUN_CHUNK) {
        size_t size = *count - at < RERUN_CHUNK ? *count - at : RERUN_CHUNK;
        if (!queue_add_jobs(queue, *numbers + at, size, false, error))
            return false;
    }
    return !selection.failed;
}

bool queue_wait(Queue *queue, int64_t number, double deadline_ms) {
    Waiter waiter = {.number = number, .is_woken = true, .woken = PTHREAD_COND_INITIALIZER};
    bool has_job = true;
    pthread_mutex_lock(&queue->lock);
    LIST_INSERT_HEAD(&queue->waiters, &waiter, siblings);
    while (has_job) {
        if (waiter.is_woken) {
            waiter.is_woken = false;
            pthread_mutex_unlock(&queue->lock);
            bool is_known = store_has_job(queue->store, number, &has_job, &(Error){0});
            pthread_mutex_lock(&queue->lock);
            if (!is_known) {
                has_job = true;
                break;
            }
        } else if (queue->state == QUEUE_CLOSED ||
                   !clock_wait_until(&waiter.woken, &queue->lock, deadline_ms))
            break;
    }
    LIST_REMOVE(&waiter, siblings);
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_destroy(&waiter.woken);
    return !has_job;
}

static size_t running_index(const Queue *queue, int64_t number) {
    size_t index = 0;
    while (index < queue->running_count && queue->running[index] != number)
        index++;
    return index;
}

bool queue_is_running(Queue *queue, int64_t number) {
    pthread_mutex_lock(&queue->lock);
    bool is_running = running_index(queue, number) < queue->running_count;
    pthread_mutex_unlock(&queue->lock);
    return is_running;
}

static bool find_job(Queue *queue, Job *job, Error *error) {
    *job = (Job){0};
    if (queue->may_have_urgent && !store_next_job(queue->store, true, queue->last_taken[true], job, error))
        return false;
    queue->may_have_urgent = job->key != 0;
    return job->key || queue->state != QUEUE_OPEN ||
           store_next_job(queue->store, false, queue->last_taken[false], job, error);
}

static void begin_job(Queue *queue, Job *job) {
    job->taken_ms = clock_ms();
    queue->running = memory_resize(queue->running, queue->running_count + 1, sizeof *queue->running);
    queue->running[queue->running_count++] = job->number;
}

bool queue_take(Queue *queue, Job *job) {
    bool is_taken = false;
    pthread_mutex_lock(&queue->lock);
    while (!is_taken && queue->state != QUEUE_CLOSED) {
        Error error;
        if (!find_job(queue, job, &error)) {
            log_message(LOG_LEVEL_ERROR, "queue_unreadable", error.message);
            clock_wait_until(&queue->job_added, &queue->lock, clock_ms() + STORE_RETRY_MS);
        } else if (job->key) {
            is_taken = true;
        } else {
            pthread_cond_broadcast(&queue->state_changed);
            clock_wait_until(&queue->job_added, &queue->lock, INFINITY);
        }
    }
    if (is_taken) {
        queue->last_taken[job->is_urgent] = job->key;
        begin_job(queue, job);
    }
    pthread_mutex_unlock(&queue->lock);
    return is_taken;
}

bool queue_take_again(Queue *queue, int64_t key, bool is_urgent, Job *job) {
    if (!store_next_job(queue->store, is_urgent, key - 1, job, &(Error){0}))
        return false;
    pthread_mutex_lock(&queue->lock);
    bool is_allowed = queue->state == QUEUE_OPEN || (queue->state == QUEUE_DRAINING && is_urgent);
    bool is_taken = is_allowed && job->key == key;
    if (is_taken)
        begin_job(queue, job);
    pthread_mutex_unlock(&queue->lock);
    if (!is_taken) {
        json_decref(job->record);
        *job = (Job){0};
    }
    return is_allowed;
}

static void end_job(Queue *queue, Job *job, bool is_stored) {
    int64_t second = (int64_t)(clock_ms() / 1000);
    pthread_mutex_lock(&queue->lock);
    size_t index = running_index(queue, job->number);
    queue->running[index] = queue->running[--queue->running_count];
    if (is_stored) {
        queue->unfinished--;
        queue->finished++;
        size_t slot = (size_t)second % RATE_SECONDS;
        queue->recent[slot].count = queue->recent[slot].second == second ? queue->recent[slot].count + 1 : 1;
        queue->recent[slot].second = second;
        wake_waiters(queue, job->number);
    }
    if (queue->state != QUEUE_OPEN)
        pthread_cond_broadcast(&queue->state_changed);
    pthread_mutex_unlock(&queue->lock);
    json_decref(job->record);
    *job = (Job){0};
}

void queue_abandon(Queue *queue, Job *job) {
    end_job(queue, job, false);
}

void queue_finish(Queue *queue, Job *job, const Verdict *verdict, const Error *fault) {
    Error error;
    bool is_stored;
    for (int tries = 0; !store_finish(queue->store, job, verdict, fault, &is_stored, &error); tries++) {
        if (tries == 0)
            log_message(LOG_LEVEL_ERROR, "result_waits_for_store", error.message);
        if (!queue_pause(queue, STORE_RETRY_MS)) {
            is_stored = false;
            break;
        }
    }
    if (is_stored)
        metrics_count_result(queue->metrics, verdict ? verdict->result : NULL,
                             (clock_ms() - job->taken_ms) / 1000);
    end_job(queue, job, is_stored);
}

bool queue_pause(Queue *queue, double ms) {
    double deadline_ms = clock_ms() + ms;
    pthread_mutex_lock(&queue->lock);
    while (queue->state == QUEUE_OPEN && clock_wait_until(&queue->state_changed, &queue->lock, deadline_ms)) {
    }
    bool is_open = queue->state == QUEUE_OPEN;
    pthread_mutex_unlock(&queue->lock);
    return is_open;
}

QueueLoad queue_load(Queue *queue) {
    double now_ms = clock_ms();
    pthread_mutex_lock(&queue->lock);
    QueueLoad load = {.running = (int64_t)queue->running_count, .finished = queue->finished};
    load.waiting = queue->unfinished > load.running ? queue->unfinished - load.running : 0;
    load.is_stopping = queue->state != QUEUE_OPEN;
    for (size_t i = 0; i < RATE_SECONDS; i++)
        if (queue->recent[i].second > (int64_t)(now_ms / 1000) - RATE_SECONDS)
            load.per_second += (double)queue->recent[i].count;
    pthread_mutex_unlock(&queue->lock);
    load.per_second /= fmin(RATE_SECONDS, fmax(1, (now_ms - queue->started_ms) / 1000));
    return load;
}

bool queue_drain(Queue *queue, double deadline_ms) {
    pthread_mutex_lock(&queue->lock);
    queue->state = QUEUE_DRAINING;
    pthread_cond_broadcast(&queue->state_changed);
    pthread_cond_broadcast(&queue->job_added);
    while ((queue->running_count > 0 || queue->may_have_urgent) &&
           clock_wait_until(&queue->state_changed, &queue->lock, deadline_ms)) {
    }
    queue->state = QUEUE_CLOSED;
    pthread_cond_broadcast(&queue->job_added);
    wake_waiters(queue, 0);
    bool is_idle = queue->running_count == 0;
    pthread_mutex_unlock(&queue->lock);
    return is_idle;
}
