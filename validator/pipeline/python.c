#include "validator/pipeline/python.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/json.h"

enum {
    MOST_CARDS = 64,
    CPU_SPARES = 2,
    MOST_CARD_SPARES = 16,
};

struct Python {
    Arena arena;
    Crew *crew;
    const Toolkit *toolkit;
    const char *interpreter;
    Cards *cards;
    pthread_mutex_t starting;
    atomic_bool is_started;
    const char *version;
    size_t jobs;
    Pool *pools[1 + MOST_CARDS]; /* The CPU's comes first. */
};

Python *python_new(Crew *crew, const Toolkit *toolkit, const char *interpreter, Cards *cards, int jobs) {
    Python *python = memory_new(1, sizeof *python);
    *python = (Python){.crew = crew, .toolkit = toolkit, .cards = cards, .jobs = jobs > 0 ? (size_t)jobs : 1};
    python->pools[0] = pool_new(crew, -1, CPU_SPARES, 2 * python->jobs);
    python->interpreter = arena_string(&python->arena, text_of(interpreter));
    pthread_mutex_init(&python->starting, NULL);
    return python;
}

void python_free(Python *python) {
    if (python == NULL)
        return;
    for (size_t i = 0; i < COUNT_OF(python->pools); i++)
        pool_free(python->pools[i]);
    pthread_mutex_destroy(&python->starting);
    arena_free(&python->arena);
    free(python);
}

static bool probe(Python *python, Error *error) {
    if (python->crew->python == NULL &&
        !crew_start_python(python->crew, python->toolkit, python->interpreter, error))
        return false;
    SCOPED_ERRAND(worker);
    json_auto_t *facts = NULL;
    if (!pool_take_fresh(python->pools[0], "be_program", &worker, &facts, error))
        return false;
    python->version = arena_string(&python->arena, json_get_text(facts, "version"));
    if (!json_get_bool(facts, "has_cuda", false))
        python->cards = NULL;
    return true;
}

bool python_start(Python *python, Error *error) {
    pthread_mutex_lock(&python->starting);
    bool is_started = python->is_started || probe(python, error);
    python->is_started = is_started;
    pthread_mutex_unlock(&python->starting);
    return is_started || error_prefix(error, "--python %s", python->interpreter);
}

const char *python_version(const Python *python) {
    return python->version;
}

Cards *python_cards(const Python *python) {
    return python->cards;
}

json_t *python_describe(Python *python) {
    if (!python->is_started)
        return json_pack("{s:n, s:n}", "version", "engine");
    return json_pack("{s:o, s:s}", "version", json_from_string(python->version), "engine",
                     python->cards ? "gpu" : "cpu");
}

/* A worker holds about 1 GB of the card. Those that wait may have a quarter of it, and mostly fresh ones. */
static Pool *new_card_pool(const Python *python, int card) {
    double workers = (double)cards_memory_bytes(python->cards) / 4e9;
    size_t fresh = (size_t)fmax(fmin(0.7 * workers, MOST_CARD_SPARES), WORKERS_OF_TRIAL);
    return pool_new(python->crew, card, fresh, (size_t)fmax(0.3 * workers, 1));
}

Pool *python_pool(Python *python, int card) {
    Pool **pool = &python->pools[card < 0 ? 0 : 1 + card % MOST_CARDS];
    pthread_mutex_lock(&python->starting);
    if (*pool == NULL)
        *pool = new_card_pool(python, card);
    pthread_mutex_unlock(&python->starting);
    return *pool;
}
