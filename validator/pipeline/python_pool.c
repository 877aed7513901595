#include "validator/pipeline/python_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

typedef struct Idle {
    struct Idle *next; /* The oldest come first. */
    Errand worker;
    Sha256 problem;   /* Empty for a fresh one. */
    json_t *greeting; /* NULL until it has said that it is ready. */
} Idle;

typedef struct {
    Idle *first;
    size_t count, most;
} Line;

struct Pool {
    const Crew *crew;
    unsigned variant;
    pthread_mutex_t lock;
    Line fresh, kept;
};

static void line_add(Line *line, Idle *idle) {
    Idle **link = &line->first;
    while (*link)
        link = &(*link)->next;
    *link = idle;
    line->count++;
}

/* The oldest that has run this problem, or of all for NULL. */
static Idle *line_take(Line *line, const Sha256 *problem) {
    Idle **link = &line->first;
    while (*link && problem && strcmp((*link)->problem.hex, problem->hex) != 0)
        link = &(*link)->next;
    Idle *idle = *link;
    if (idle) {
        *link = idle->next;
        idle->next = NULL;
        line->count--;
    }
    return idle;
}

static Idle *take(Pool *pool, Line *line, const Sha256 *problem) {
    pthread_mutex_lock(&pool->lock);
    Idle *idle = line_take(line, problem);
    pthread_mutex_unlock(&pool->lock);
    return idle;
}

static void idle_free(Idle *idle) {
    if (idle == NULL)
        return;
    errand_cancel(&idle->worker);
    json_decref(idle->greeting);
    free(idle);
}

static Message order_of(const char *name) {
    return (Message){.body = json_pack("{s:s}", "order", name)};
}

static Idle *start_fresh(const Pool *pool, bool has_time) {
    Idle *idle = memory_new(1, sizeof *idle);
    Message order = {.body = json_pack("{s:s, s:b}", "order", "greet", "has_time", has_time)};
    errand_start(&idle->worker, pool->crew, ROLE_PYTHON, pool->variant, order);
    return idle;
}

/* A worker that was used may first give an answer that its judge never waited for. */
static bool await_greeting(Idle *idle, Error *error) {
    errand_restart_clock(&idle->worker);
    while (idle->greeting == NULL) {
        SCOPED_ARENA(arena);
        Message message;
        if (!errand_receive(&idle->worker, &arena, &message, NULL, error))
            return false;
        idle->greeting = json_incref(json_object_get(message.body, "greeting"));
        json_decref(message.body);
    }
    return !worker_has_ended(&idle->worker.worker) ||
           error_set(error, "a Python worker ended while it waited");
}

Pool *pool_new(const Crew *crew, PythonPlace place, size_t most_fresh, size_t most_kept) {
    Pool *pool = memory_new(1, sizeof *pool);
    *pool = (Pool){crew, python_variant(place), PTHREAD_MUTEX_INITIALIZER, .fresh.most = most_fresh,
                   .kept.most = most_kept};
    return pool;
}

void pool_trim(Pool *pool, size_t count) {
    pthread_mutex_lock(&pool->lock);
    while (pool->fresh.count > count)
        idle_free(line_take(&pool->fresh, NULL));
    while (pool->kept.count > count)
        idle_free(line_take(&pool->kept, NULL));
    pthread_mutex_unlock(&pool->lock);
}

void pool_free(Pool *pool) {
    if (pool)
        pool_trim(pool, 0);
    free(pool);
}

void pool_fill(Pool *pool, size_t count, bool has_time) {
    pthread_mutex_lock(&pool->lock);
    while (pool->fresh.count < count && pool->fresh.count < pool->fresh.most)
        line_add(&pool->fresh, start_fresh(pool, has_time));
    pthread_mutex_unlock(&pool->lock);
}

/* Frees `idle` either way. */
static bool employ(Idle *idle, const char *role, Errand *worker, json_t **facts, Error *error) {
    bool is_ready = idle && await_greeting(idle, error);
    if (is_ready) {
        *worker = idle->worker;
        idle->worker = (Errand){0};
        errand_send(worker, order_of(role));
    }
    if (is_ready && facts)
        *facts = json_incref(idle->greeting);
    idle_free(idle);
    return is_ready;
}

/* One that waited may have been killed by the machine, so only a new one's failure counts. */
bool pool_take_fresh(Pool *pool, const char *role, Errand *worker, json_t **facts, Error *error) {
    return employ(take(pool, &pool->fresh, NULL), role, worker, facts, error) ||
           employ(start_fresh(pool, false), role, worker, facts, error);
}

bool pool_take_reference(Pool *pool, const Sha256 *problem, Errand *worker, Error *error) {
    return employ(take(pool, &pool->kept, problem), "be_problem", worker, NULL, error) ||
           pool_take_fresh(pool, "be_problem", worker, NULL, error);
}

void pool_keep_reference(Pool *pool, const Sha256 *problem, Errand *worker) {
    Idle *idle = memory_new(1, sizeof *idle);
    *idle = (Idle){.worker = *worker, .problem = *problem};
    *worker = (Errand){0};
    errand_send(&idle->worker, order_of("greet"));
    pthread_mutex_lock(&pool->lock);
    line_add(&pool->kept, idle);
    Idle *oldest = pool->kept.count > pool->kept.most ? line_take(&pool->kept, NULL) : NULL;
    pthread_mutex_unlock(&pool->lock);
    idle_free(oldest);
}
