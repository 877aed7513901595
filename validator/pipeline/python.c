#include "validator/pipeline/python.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/json.h"

enum {
    MOST_CARDS = 64,
    CPU_SPARES = 2,
    FEW_CARD_SPARES = 2 * WORKERS_OF_TRIAL,
    MOST_CARD_SPARES = 16,
};

#define BYTES_OF_WORKER 1e9 /* On the card. */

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
    Pool *pools[2 * (1 + MOST_CARDS)]; /* By python_variant. */
};

Python *python_new(Crew *crew, const Toolkit *toolkit, const char *interpreter, Cards *cards, int jobs) {
    Python *python = memory_new(1, sizeof *python);
    *python = (Python){.crew = crew, .toolkit = toolkit, .cards = cards, .jobs = jobs > 0 ? (size_t)jobs : 1};
    python->pools[0] = pool_new(crew, (PythonPlace){.card = -1}, CPU_SPARES, 2 * python->jobs);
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

/* The workers that wait may have a quarter of the card, and most of them are fresh. */
static Pool *new_card_pool(const Python *python, PythonPlace place) {
    if (place.has_all_queues)
        return pool_new(python->crew, place, WORKERS_OF_TRIAL, 1); /* Few trials need them. */
    double workers = (double)cards_memory_bytes(python->cards) / 4 / BYTES_OF_WORKER;
    size_t fresh = (size_t)fmax(fmin(0.7 * workers, MOST_CARD_SPARES), WORKERS_OF_TRIAL);
    return pool_new(python->crew, place, fresh, (size_t)fmax(0.3 * workers, 1));
}

Pool *python_pool(Python *python, PythonPlace place) {
    Pool **pool = &python->pools[python_variant(place) % COUNT_OF(python->pools)];
    pthread_mutex_lock(&python->starting);
    if (*pool == NULL)
        *pool = new_card_pool(python, place);
    pthread_mutex_unlock(&python->starting);
    return *pool;
}

/* A large problem needs the memory of the workers that wait. A trial that has the service to itself is
 * quicker when none starts beside it. */
void python_restock(Python *python, int card, double memory) {
    Pool *pool = python_pool(python, (PythonPlace){.card = card});
    if (card < 0) {
        pool_fill(pool, CPU_SPARES, false);
        return;
    }
    double room = (1 - memory) * (double)cards_memory_bytes(python->cards) / BYTES_OF_WORKER;
    size_t most = (size_t)fmax(room / 2, FEW_CARD_SPARES);
    pool_trim(pool, most);
    size_t demand = cards_demand(python->cards), wanted = WORKERS_OF_TRIAL * demand;
    if (demand > 1)
        pool_fill(pool, wanted < most ? wanted : most, false);
}

void python_top_up(Python *python, int card) {
    Pool *pool = python_pool(python, (PythonPlace){.card = card});
    pool_fill(pool, FEW_CARD_SPARES, cards_demand(python->cards) == 0);
}
