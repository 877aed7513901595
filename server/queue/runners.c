#include "server/queue/runners.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "server/log.h"

enum {
    MOST_TRIES = 3,
    /* A fault while the GPU is away is no try, up to a point: the record may be what drives it away. */
    MOST_TRIES_WITHOUT_GPU = 10,
    RETRY_MS = 50,
    READY_POLL_MS = 100,
    MOST_STAND_INS = 256,
};

struct Runners {
    Queue *queue;
    Validator *validator;
    int count;
    pthread_mutex_t lock;
    pthread_cond_t has_ended;
    int alive, building; /* Threads. Each that waits for a long build has another to stand in for it. */
};

static bool wait_for_validator(const Runners *runners) {
    while (!validator_ready(runners->validator))
        if (!queue_pause(runners->queue, READY_POLL_MS))
            return false;
    return true;
}

static void run_job(const Runners *runners, Job *job) {
    unsigned manner = job_manner(job);
    Error fault = {"the stored record is damaged"};
    for (int tries = 0, all_tries = 0;
         job->record && tries < MOST_TRIES && all_tries < MOST_TRIES_WITHOUT_GPU; all_tries++) {
        if ((all_tries > 0 && !queue_pause(runners->queue, RETRY_MS * all_tries)) ||
            !wait_for_validator(runners)) {
            queue_abandon(runners->queue, job);
            return;
        }
        Verdict verdict = {0};
        bool is_judged = validator_run(runners->validator, job->record, manner, &verdict, &fault);
        if (is_judged)
            queue_finish(runners->queue, job, &verdict, NULL);
        verdict_free(&verdict);
        if (is_judged)
            return;
        tries += validator_ready(runners->validator);
        log_event(LOG_LEVEL_WARNING, "service_fault",
                  json_pack("{sI si so}", "candidate", (json_int_t)job->number, "try", all_tries + 1,
                            "message", json_from_string(fault.message)));
    }
    queue_finish(runners->queue, job, NULL, &fault);
}

/* A thread ends when the queue does, or when there are too many. */
static bool goes_on(Runners *runners, bool has_work) {
    pthread_mutex_lock(&runners->lock);
    bool stays = has_work && runners->alive <= runners->count + runners->building;
    runners->alive -= !stays;
    pthread_cond_signal(&runners->has_ended);
    pthread_mutex_unlock(&runners->lock);
    return stays;
}

static void *run_jobs(void *context) {
    Runners *runners = context;
    for (bool has_work = true; goes_on(runners, has_work);) {
        Job job;
        has_work = queue_take(runners->queue, &job);
        if (has_work)
            run_job(runners, &job);
    }
    return NULL;
}

static void set_building(Runners *runners, int change) {
    pthread_mutex_lock(&runners->lock);
    runners->building += change;
    for (; runners->alive < runners->count + runners->building && runners->building <= MOST_STAND_INS;
         runners->alive++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_jobs, runners) != 0)
            _exit(EXIT_OUT_OF_MEMORY);
        pthread_detach(thread);
    }
    pthread_mutex_unlock(&runners->lock);
}

static void note_long_build(void *context, const json_t *record, bool is_under_way) {
    if (is_under_way)
        log_event(LOG_LEVEL_WARNING, "long_build",
                  json_pack("{sO? ss}", "record_id", json_object_get(record, "id"), "message",
                            "A build with nvcc is under way, which can take minutes. Other records go on."));
    set_building(context, is_under_way ? 1 : -1);
}

Runners *runners_start(Queue *queue, Validator *validator, int count) {
    Runners *runners = memory_new(1, sizeof *runners);
    *runners = (Runners){queue, validator, count, .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_ended = PTHREAD_COND_INITIALIZER};
    validator_watch_builds(validator, note_long_build, runners);
    set_building(runners, 0);
    return runners;
}

void runners_free(Runners *runners) {
    if (runners == NULL)
        return;
    pthread_mutex_lock(&runners->lock);
    while (runners->alive > 0)
        pthread_cond_wait(&runners->has_ended, &runners->lock);
    pthread_mutex_unlock(&runners->lock);
    validator_watch_builds(runners->validator, NULL, NULL);
    free(runners);
}

json_t *runners_describe(Runners *runners) {
    QueueLoad load = queue_load(runners->queue);
    return json_pack("[{ss si sI sI}]", "name", "local", "jobs", runners->count, "running",
                     (json_int_t)load.running, "finished", (json_int_t)load.finished);
}
