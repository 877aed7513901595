/* The queue: the store's jobs, handed out in order with the urgent ones first, and the threads that wait for
 * their results. Any thread may use it.
 *
 * It does not care who does the work. A consumer loops on queue_take and queue_finish: runners.h validates in
 * this process, and fleet/fleet.h feeds a broker. */
#pragma once

#include "server/metrics.h"
#include "server/queue/groups.h"
#include "server/store/intake.h"
#include "server/store/jobs.h"

typedef struct Queue Queue;

/* Unless it `resumes`, it leaves the jobs that the store has already to a later run. */
Queue *queue_new(Store *store, Metrics *metrics, bool resumes, Error *error);
void queue_free(Queue *queue);

/* For producers. Each does what the store's function of that kind does, and wakes whoever is concerned. */
bool queue_add(Queue *queue, Entry *entries, size_t count, const Placement *placement, Error *error);
bool queue_add_jobs(Queue *queue, const int64_t *numbers, size_t count, bool is_urgent, Error *error);
bool queue_cancel_batch(Queue *queue, const char *batch, Error *error);

/* Queues the matching candidates again, and gives their numbers. */
bool queue_rerun(Queue *queue, const Filter *filter, Arena *arena, int64_t **numbers, size_t *count,
                 Error *error);

/* Sleeps until the candidate has no job. False when `deadline_ms` (of clock_ms) passes or the queue closes
 * first. */
bool queue_wait(Queue *queue, int64_t number, double deadline_ms);

bool queue_is_running(Queue *queue, int64_t number);

Groups *queue_groups(Queue *queue);

/* For consumers. Sleeps until there is a job; false when there will be no more. */
bool queue_take(Queue *queue, Job *job);

/* Each ends a job that was taken. queue_finish stores `verdict`, or `fault` when that is NULL, and keeps
 * trying while the disk is full. queue_abandon leaves the job for the next start. */
void queue_finish(Queue *queue, Job *job, const Verdict *verdict, const Error *fault);
void queue_abandon(Queue *queue, Job *job);

/* Takes a job that was abandoned. False when it cannot be had now; a key of 0 when it was cancelled. */
bool queue_take_again(Queue *queue, int64_t key, bool is_urgent, Job *job);

/* Sleeps. False, and at once, when the queue is draining or closed. */
bool queue_pause(Queue *queue, double ms);

typedef struct {
    int64_t waiting, running, finished;
    double per_second; /* Over the last minute. */
    bool is_stopping;
} QueueLoad;

QueueLoad queue_load(Queue *queue);

/* Lets the running jobs and the urgent ones finish until `deadline_ms`, then closes the queue and wakes every
 * waiter. False when some job is still running. */
bool queue_drain(Queue *queue, double deadline_ms);
