#include "validator/pipeline/cards.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/json.h"
#include "validator/pipeline/build.h"
#include "validator/source/unit.h"

enum {
    RETRY_LOST_CARD_MS = 2000,
    MOST_SPARES = 3,
    /* Less than a socket holds, or a long answer and a long trial would wait for each other. */
    MOST_BYTES_SENT_AHEAD = 160 << 10,
};

typedef struct Waiter Waiter;

typedef struct {
    unsigned index;
    int64_t memory_bytes;
    json_t *traits; /* What its first worker measured and found. */
    /* Whoever has made the card busy owns these three. */
    Errand active, spares[MOST_SPARES]; /* The oldest spare comes first. */
    Waiter *next;                       /* Has left the line, and gets this card when it is returned. */
    bool is_busy, is_lost;
    double retry_at_ms, busy_ms;
} Card;

/* A thread that waits for a card. It is woken alone and already has the card, which idles meanwhile. */
struct Waiter {
    Waiter *next;
    Message trial; /* Has no body for a borrower. */
    bool is_short; /* Whether the trial can be sent ahead. */
    bool is_urgent, is_served;
    bool is_sent; /* The card's worker has its trial already. */
    Card *card;   /* NULL when every card is lost. */
    pthread_cond_t served;
};

struct Cards {
    Arena arena;
    const Crew *crew;
    const Target *kind;
    const char *name;
    Text harness;
    Card *items;
    size_t count;
    pthread_mutex_t lock;
    Waiter *waiters; /* The urgent ones first, and each kind in the order of arrival. */
    _Atomic int64_t restarts;
};

static void start_spares(const Cards *cards, Card *card, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (card->spares[i].worker.nursery == NULL)
            errand_start(&card->spares[i], cards->crew, ROLE_GPU, card->index, (Message){0});
}

/* A context takes about half a gigabyte, which a small card needs for its buffers. */
static size_t spare_count(const Card *card) {
    return card->memory_bytes > 20LL << 30 ? MOST_SPARES : 1;
}

Cards *cards_new(const Crew *crew, const json_t *machine, Error *error) {
    const json_t *listed = json_object_get(machine, "cards");
    const json_t *first = json_array_get(listed, 0);
    const char *name = json_get_string(first, "name", "");
    const Target *kind =
        target_of_card((int)json_get_integer(first, "major", 0), (int)json_get_integer(first, "minor", 0));
    if (kind == NULL) {
        if (first)
            error_format(error, "the %s is not a kind of card that kassay knows", name);
        else
            error_format(error, "%s", json_get_string(machine, "no_cards", "the driver finds no card"));
        return NULL;
    }
    Cards *cards = memory_new(1, sizeof *cards);
    *cards = (Cards){.crew = crew, .kind = kind};
    cards->name = arena_string(&cards->arena, text_of(name));
    pthread_mutex_init(&cards->lock, NULL);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *found = json_array_get(listed, i);
        if (strcmp(json_get_string(found, "name", ""), name) != 0)
            continue;
        Card *card = ARENA_PUSH(&cards->arena, cards->items, cards->count);
        *card = (Card){.index = (unsigned)i, .memory_bytes = json_get_integer(found, "memory_bytes", 0)};
        start_spares(cards, card, 1);
    }
    return cards;
}

void cards_free(Cards *cards) {
    if (cards == NULL)
        return;
    for (size_t i = 0; i < cards->count; i++) {
        errand_cancel(&cards->items[i].active);
        for (size_t k = 0; k < MOST_SPARES; k++)
            errand_cancel(&cards->items[i].spares[k]);
        json_decref(cards->items[i].traits);
    }
    pthread_mutex_destroy(&cards->lock);
    arena_free(&cards->arena);
    free(cards);
}

/* A spare runs nothing until now, so it never disturbs a timing. */
static bool promote_spare(const Cards *cards, Card *card, Error *error) {
    SCOPED_ARENA(arena);
    card->active = card->spares[0];
    memmove(card->spares, card->spares + 1, (MOST_SPARES - 1) * sizeof *card->spares);
    card->spares[MOST_SPARES - 1] = (Errand){0};
    errand_send(&card->active,
                (Message){.body = json_pack("{s:b}", "is_harness", true), .blobs = {cards->harness}});
    Message answer;
    bool started = errand_receive(&card->active, &arena, &answer, NULL, error);
    if (started && card->traits == NULL)
        card->traits = json_incref(json_object_get(answer.body, "traits"));
    json_decref(answer.body);
    if (!started)
        errand_cancel(&card->active);
    start_spares(cards, card, started ? spare_count(card) : 1);
    return started;
}

/* The spares may have been killed while they waited, so a card is lost only when a new worker fails too. */
static bool ensure_worker(const Cards *cards, Card *card, Error *error) {
    for (int tries = 0; tries <= (int)spare_count(card) && card->active.worker.nursery == NULL; tries++)
        promote_spare(cards, card, error);
    return card->active.worker.nursery != NULL;
}

bool cards_start(Cards *cards, Error *error) {
    Unit unit = {.source = asset_text("kernels/harness/harness.cu")};
    json_auto_t *reading = json_pack("{s:o}", "unit", unit_to_json(&unit));
    BuildOrder order = {.reading = reading, .target = cards->kind, .card = cards->kind};
    Build build;
    bool started = build_own_code(cards->crew, &cards->arena, &order, &build, error) ||
                   error_prefix(error, "the harness does not build");
    cards->harness = build.card_cubin;
    build_release(&build);
    for (size_t i = 0; i < cards->count && started; i++)
        started = ensure_worker(cards, &cards->items[i], error);
    return started;
}

const Target *cards_kind(const Cards *cards) {
    return cards->kind;
}

const char *cards_name(const Cards *cards) {
    return cards->name;
}

int64_t cards_memory_bytes(const Cards *cards) {
    return cards->items[0].memory_bytes;
}

static bool any_works(const Cards *cards) {
    for (size_t i = 0; i < cards->count; i++)
        if (!cards->items[i].is_lost)
            return true;
    return false;
}

static Card *free_card(const Cards *cards) {
    for (size_t i = 0; i < cards->count; i++)
        if (!cards->items[i].is_busy && !cards->items[i].is_lost)
            return &cards->items[i];
    return NULL;
}

static void serve(Waiter *waiter, Card *card) {
    if (card)
        card->is_busy = true;
    waiter->card = card;
    waiter->is_served = true;
    pthread_cond_signal(&waiter->served);
}

static Waiter *pop_waiter(Cards *cards) {
    Waiter *first = cards->waiters;
    cards->waiters = first->next;
    return first;
}

static void serve_waiters(Cards *cards) {
    while (cards->waiters && (free_card(cards) || !any_works(cards)))
        serve(pop_waiter(cards), free_card(cards));
}

/* NULL when every card is lost. */
static Card *take_card(Cards *cards, Waiter *waiter) {
    pthread_cond_init(&waiter->served, NULL);
    pthread_mutex_lock(&cards->lock);
    Waiter **place = &cards->waiters;
    while (*place && (!waiter->is_urgent || (*place)->is_urgent))
        place = &(*place)->next;
    waiter->next = *place;
    *place = waiter;
    serve_waiters(cards);
    while (!waiter->is_served)
        pthread_cond_wait(&waiter->served, &cards->lock);
    pthread_mutex_unlock(&cards->lock);
    pthread_cond_destroy(&waiter->served);
    return waiter->card;
}

static void return_card(Cards *cards, Card *card, bool is_lost, double busy_ms) {
    pthread_mutex_lock(&cards->lock);
    card->is_busy = false;
    card->is_lost = is_lost;
    card->retry_at_ms = clock_ms() + RETRY_LOST_CARD_MS;
    card->busy_ms += busy_ms;
    if (card->next)
        serve(card->next, card);
    card->next = NULL;
    serve_waiters(cards);
    pthread_mutex_unlock(&cards->lock);
}

static size_t count_waiters(const Cards *cards) {
    size_t waiting = 0;
    for (const Waiter *waiter = cards->waiters; waiter; waiter = waiter->next)
        waiting++;
    return waiting;
}

size_t cards_waiting(Cards *cards) {
    pthread_mutex_lock(&cards->lock);
    size_t waiting = count_waiters(cards);
    pthread_mutex_unlock(&cards->lock);
    return waiting;
}

/* Only while the line is long enough for the other cards too: this one's candidate may take seconds. */
static Waiter *choose_next(Cards *cards) {
    pthread_mutex_lock(&cards->lock);
    size_t waiting = count_waiters(cards);
    Waiter *next =
        cards->waiters && cards->waiters->is_short && waiting >= cards->count ? pop_waiter(cards) : NULL;
    pthread_mutex_unlock(&cards->lock);
    return next;
}

/* The next trial waits in the socket, so that the worker goes straight on to it. It reads nothing of that one
 * if this one ruins it. */
static bool exchange(Cards *cards, Card *card, const Waiter *own, Arena *arena, Message *answer,
                     Findings *findings, Error *error) {
    errand_restart_clock(&card->active);
    bool is_sent = own->is_sent || errand_post(&card->active, &own->trial);
    Waiter *next = card->next = choose_next(cards);
    bool is_next_sent = is_sent && next && errand_post(&card->active, &next->trial);
    bool answered = errand_receive(&card->active, arena, answer, findings, error);
    if (json_get_bool(answer->body, "is_spent", true) || (next && !is_next_sent)) {
        errand_cancel(&card->active);
        cards->restarts++;
    } else if (next) {
        next->is_sent = true;
    }
    return answered;
}

bool cards_run(Cards *cards, const Trial *trial, bool urgent, Arena *arena, Message *answer,
               Findings *findings, Error *error) {
    *answer = (Message){0};
    Waiter waiter = {.trial = trial_to_message(trial), .is_urgent = urgent};
    json_auto_t *body = waiter.trial.body;
    waiter.is_short = message_size(&waiter.trial) <= MOST_BYTES_SENT_AHEAD;
    Card *card = take_card(cards, &waiter);
    if (card == NULL)
        return error_set(error, "the GPU is lost");
    double start_ms = clock_ms();
    bool has_worker = ensure_worker(cards, card, error);
    bool answered = has_worker && exchange(cards, card, &waiter, arena, answer, findings, error);
    return_card(cards, card, !has_worker, clock_ms() - start_ms);
    return answered;
}

bool cards_borrow(Cards *cards, bool urgent, Loan *loan, Error *error) {
    Card *card = take_card(cards, &(Waiter){.is_urgent = urgent});
    if (card == NULL)
        return error_set(error, "the GPU is lost");
    *loan = (Loan){&card->active, card->index, clock_ms()};
    if (ensure_worker(cards, card, error))
        return true;
    return_card(cards, card, true, 0);
    return false;
}

void cards_hand_back(Cards *cards, const Loan *loan, bool is_spent) {
    if (is_spent) {
        errand_cancel(loan->worker);
        cards->restarts++;
    }
    for (Card *card = cards->items; card < cards->items + cards->count; card++)
        if (card->index == loan->index)
            return_card(cards, card, false, clock_ms() - loan->start_ms);
}

static Card *take_lost_card(Cards *cards) {
    Card *due = NULL;
    pthread_mutex_lock(&cards->lock);
    for (Card *card = cards->items; card < cards->items + cards->count && due == NULL; card++)
        if (card->is_lost && !card->is_busy && clock_ms() >= card->retry_at_ms)
            due = card;
    if (due)
        due->is_busy = true;
    pthread_mutex_unlock(&cards->lock);
    return due;
}

bool cards_ready(Cards *cards) {
    Error ignored;
    Card *lost = take_lost_card(cards);
    if (lost)
        return_card(cards, lost, !ensure_worker(cards, lost, &ignored), 0);
    pthread_mutex_lock(&cards->lock);
    bool ready = any_works(cards);
    pthread_mutex_unlock(&cards->lock);
    return ready;
}

void cards_describe(Cards *cards, json_t *health) {
    json_t *devices = json_array();
    pthread_mutex_lock(&cards->lock);
    for (const Card *card = cards->items; card < cards->items + cards->count; card++) {
        const char *working = card->is_busy ? "busy" : "idle";
        json_array_append_new(devices, json_pack("{s:o, s:s, s:I, s:s, s:o}", "name",
                                                 json_from_string(cards->name), "arch", cards->kind->name,
                                                 "memory_bytes", (json_int_t)card->memory_bytes, "state",
                                                 card->is_lost ? "lost" : working, "busy_seconds",
                                                 json_rounded(card->busy_ms / 1e3, 3)));
        json_object_update_new(json_array_get(devices, json_array_size(devices) - 1),
                               json_deep_copy(card->traits));
    }
    json_object_set_new(health, "ready", json_boolean(any_works(cards)));
    json_object_set_new(health, "worker_restarts", json_integer(cards->restarts));
    pthread_mutex_unlock(&cards->lock);
    json_object_set_new(health, "devices", devices);
}
