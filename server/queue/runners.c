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
    READY_POLL_MS = 100
};

struct Runners {
    Queue *queue;
    Validator *validator;
    pthread_t *threads;
    int count;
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

static void *run_jobs(void *context) {
    const Runners *runners = context;
    for (Job job; queue_take(runners->queue, &job);)
        run_job(runners, &job);
    return NULL;
}

Runners *runners_start(Queue *queue, Validator *validator, int count) {
    Runners *runners = memory_new(1, sizeof *runners);
    *runners = (Runners){queue, validator, memory_new((size_t)count, sizeof(pthread_t)), count};
    for (int i = 0; i < count; i++)
        if (pthread_create(&runners->threads[i], NULL, run_jobs, runners) != 0)
            _exit(EXIT_OUT_OF_MEMORY);
    return runners;
}

void runners_free(Runners *runners) {
    if (runners == NULL)
        return;
    for (int i = 0; i < runners->count; i++)
        pthread_join(runners->threads[i], NULL);
    free(runners->threads);
    free(runners);
}

json_t *runners_describe(Runners *runners) {
    QueueLoad load = queue_load(runners->queue);
    return json_pack("[{ss si sI sI}]", "name", "local", "jobs", runners->count, "running",
                     (json_int_t)load.running, "finished", (json_int_t)load.finished);
}
