#include "validator/pipeline/python.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/json.h"

enum {
    MOST_CARDS = 64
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
    Pair spares[MOST_CARDS]; /* Whoever has borrowed the card owns its pair. */
};

void pair_end(Pair *pair) {
    errand_cancel(&pair->problem);
    errand_cancel(&pair->program);
    *pair = (Pair){0};
}

static void pair_start(Pair *pair, const Crew *crew, int card) {
    pair_end(pair);
    unsigned variant = (unsigned)(card + 1);
    errand_start(&pair->problem, crew, ROLE_PYTHON, variant,
                 (Message){.body = json_pack("{s:s}", "order", "be_problem")});
    errand_start(&pair->program, crew, ROLE_PYTHON, variant,
                 (Message){.body = json_pack("{s:s}", "order", "be_program")});
    pair->is_started = true;
}

/* `facts`, which may be NULL, is given what the first worker says of its PyTorch. */
static bool pair_await(Pair *pair, json_t **facts, Error *error) {
    if (pair->is_ready)
        return true;
    SCOPED_ARENA(arena);
    Message problem = {0}, program = {0};
    pair->is_ready = errand_receive(&pair->problem, &arena, &problem, NULL, error) &&
                     errand_receive(&pair->program, &arena, &program, NULL, error);
    json_decref(program.body);
    if (facts)
        *facts = problem.body;
    else
        json_decref(problem.body);
    if (!pair->is_ready)
        pair_end(pair);
    return pair->is_ready;
}

Python *python_new(Crew *crew, const Toolkit *toolkit, const char *interpreter, Cards *cards) {
    Python *python = memory_new(1, sizeof *python);
    *python = (Python){.crew = crew, .toolkit = toolkit, .cards = cards};
    python->interpreter = arena_string(&python->arena, text_of(interpreter));
    pthread_mutex_init(&python->starting, NULL);
    return python;
}

void python_free(Python *python) {
    if (python == NULL)
        return;
    for (size_t i = 0; i < MOST_CARDS; i++)
        pair_end(&python->spares[i]);
    pthread_mutex_destroy(&python->starting);
    arena_free(&python->arena);
    free(python);
}

static bool probe(Python *python, Error *error) {
    if (python->crew->python == NULL &&
        !crew_start_python(python->crew, python->toolkit, python->interpreter, error))
        return false;
    Pair pair __attribute__((cleanup(pair_end))) = {0};
    json_auto_t *facts = NULL;
    pair_start(&pair, python->crew, -1);
    if (!pair_await(&pair, &facts, error))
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

bool python_take_pair(Python *python, int card, Pair *pair, Error *error) {
    Pair *spare = card >= 0 ? &python->spares[card % MOST_CARDS] : &(Pair){0};
    *pair = *spare;
    *spare = (Pair){0};
    bool is_gone = pair->is_ready &&
                   (worker_has_ended(&pair->problem.worker) || worker_has_ended(&pair->program.worker));
    if (!pair->is_started || is_gone)
        pair_start(pair, python->crew, card);
    bool is_ready = pair_await(pair, NULL, error);
    if (card >= 0)
        pair_start(spare, python->crew, card);
    return is_ready;
}

void python_await_spare(Python *python, int card) {
    Pair *spare = &python->spares[card % MOST_CARDS];
    if (spare->is_started)
        pair_await(spare, NULL, &(Error){0});
}
