#include "validator/pipeline/cards.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/assets.h"
#include "base/json.h"
#include "validator/pipeline/build.h"
#include "validator/source/unit.h"

enum {
    MOST_SPARES = 3,
    /* Less than a socket holds, or a long answer and a long trial would wait for each other. */
    MOST_BYTES_SENT_AHEAD = 160 << 10,
};

#define BYTES_FOR_EACH_SEAT 10e9

typedef struct {
    unsigned index;
    int64_t memory_bytes;
    json_t *traits;             /* What its first worker measured and found. */
    Text peaks;                 /* The same for later workers, who may not have the card alone. */
    Errand seats[MOST_SEATS];   /* Each belongs to whoever has its turn there. */
    Errand spares[MOST_SPARES]; /* The oldest comes first. */
} Card;

/* A trial that needs nothing more of the server. */
typedef struct {
    Loan loan; /* First, and its turn first in it, so that a turn leads here. */
    Message trial;
    bool is_sent; /* The card's worker has it already. */
} Waiter;

struct Cards {
    Arena arena;
    const Crew *crew;
    const Target *kind;
    const char *name;
    Text harness;
    Card *items;
    size_t count;
    Turns *turns;
    pthread_mutex_t lock; /* For the spares. */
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
        for (size_t k = 0; k < MOST_SEATS; k++)
            errand_cancel(&cards->items[i].seats[k]);
        for (size_t k = 0; k < MOST_SPARES; k++)
            errand_cancel(&cards->items[i].spares[k]);
        json_decref(cards->items[i].traits);
    }
    pthread_mutex_destroy(&cards->lock);
    turns_free(cards->turns);
    arena_free(&cards->arena);
    free(cards);
}

static Errand take_spare(Cards *cards, Card *card) {
    pthread_mutex_lock(&cards->lock);
    start_spares(cards, card, 1);
    Errand spare = card->spares[0];
    memmove(card->spares, card->spares + 1, (MOST_SPARES - 1) * sizeof *card->spares);
    card->spares[MOST_SPARES - 1] = (Errand){0};
    pthread_mutex_unlock(&cards->lock);
    return spare;
}

/* A spare runs nothing until now, so it never disturbs a timing. */
static void promote_spare(Cards *cards, Card *card, Errand *worker, Error *error) {
    SCOPED_ARENA(arena);
    *worker = take_spare(cards, card);
    errand_send(worker, (Message){json_pack("{s:b}", "is_harness", true), {cards->harness, card->peaks}});
    Message answer;
    bool started = errand_receive(worker, &arena, &answer, NULL, error);
    if (started && card->traits == NULL) {
        card->traits = json_incref(json_object_get(answer.body, "traits"));
        card->peaks = arena_text(&cards->arena, answer.blobs[0]);
    }
    json_decref(answer.body);
    if (!started)
        errand_cancel(worker);
    pthread_mutex_lock(&cards->lock);
    start_spares(cards, card, started ? spare_count(card) : 1);
    pthread_mutex_unlock(&cards->lock);
}

/* The spares may have been killed while they waited, so this gives NULL only when a new worker fails too. */
static Errand *ensure_worker(Cards *cards, const Turn *turn, Error *error) {
    Card *card = &cards->items[turn->card];
    Errand *worker = &card->seats[turn->seat];
    for (size_t tries = 0; tries <= spare_count(card) && worker->worker.nursery == NULL; tries++)
        promote_spare(cards, card, worker, error);
    return worker->worker.nursery ? worker : NULL;
}

/* Where a card's memory is the host's, many workers that each take their room could hang the machine. */
static size_t seat_count(const Card *card) {
    if (json_get_bool(card->traits, "shares_host_memory", true))
        return 1;
    return (size_t)fmin(fmax((double)card->memory_bytes / BYTES_FOR_EACH_SEAT, 1), MOST_SEATS);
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
        started = ensure_worker(cards, &(Turn){.card = i}, error) != NULL;
    cards->turns = turns_new(cards->count, seat_count(cards->items));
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

bool cards_borrow(Cards *cards, Loan *loan, Error *error) {
    turns_join(cards->turns, &loan->turn);
    if (!turns_await(cards->turns, &loan->turn))
        return error_set(error, "the GPU is lost");
    loan->index = cards->items[loan->turn.card].index;
    loan->worker = ensure_worker(cards, &loan->turn, error);
    if (loan->worker == NULL)
        turns_leave(cards->turns, &loan->turn, true);
    return loan->worker != NULL;
}

void cards_hand_back(Cards *cards, Loan *loan, bool is_spent) {
    if (is_spent) {
        errand_cancel(loan->worker);
        cards->restarts++;
    }
    turns_leave(cards->turns, &loan->turn, false);
}

/* The next trial waits in the socket, so that the worker goes straight on to it. It reads nothing of that one
 * if this one ruins it. */
bool cards_run(Cards *cards, const Trial *trial, bool urgent, Arena *arena, Message *answer,
               Findings *findings, Error *error) {
    *answer = (Message){0};
    Waiter own = {.loan.turn.is_urgent = urgent, .trial = trial_to_message(trial)};
    json_auto_t *body = own.trial.body;
    own.loan.turn.can_be_sent_ahead = message_size(&own.trial) <= MOST_BYTES_SENT_AHEAD;
    if (!cards_borrow(cards, &own.loan, error))
        return false;
    Errand *worker = own.loan.worker;
    errand_restart_clock(worker);
    bool is_sent = own.is_sent || errand_post(worker, &own.trial);
    Waiter *next = (Waiter *)turns_choose_next(cards->turns, &own.loan.turn);
    bool is_next_sent = is_sent && next && errand_post(worker, &next->trial);
    bool answered = errand_receive(worker, arena, answer, findings, error);
    bool is_spent = json_get_bool(answer->body, "is_spent", true) || (next && !is_next_sent);
    if (next)
        next->is_sent = !is_spent;
    cards_hand_back(cards, &own.loan, is_spent);
    return answered;
}

void cards_await_alone(Cards *cards, Loan *loan) {
    turns_pause(cards->turns, &loan->turn);
    turns_await(cards->turns, &loan->turn);
}

size_t cards_demand(Cards *cards) {
    return turns_count(cards->turns);
}

bool cards_ready(Cards *cards) {
    Error ignored;
    Turn turn = {0};
    if (turns_take_lost_card(cards->turns, &turn))
        turns_leave(cards->turns, &turn, ensure_worker(cards, &turn, &ignored) == NULL);
    return turns_has_card(cards->turns);
}

static json_t *describe_card(const Cards *cards, size_t number) {
    const Card *card = &cards->items[number];
    CardUse use = turns_use(cards->turns, number);
    const char *working = use.is_busy ? "busy" : "idle";
    json_t *device =
        json_pack("{s:o, s:s, s:I, s:s, s:o}", "name", json_from_string(cards->name), "arch",
                  cards->kind->name, "memory_bytes", (json_int_t)card->memory_bytes, "state",
                  use.is_lost ? "lost" : working, "busy_seconds", json_rounded(use.busy_ms / 1e3, 3));
    json_object_update_new(device, json_deep_copy(card->traits));
    return device;
}

void cards_describe(Cards *cards, json_t *health) {
    json_t *devices = json_array();
    for (size_t i = 0; i < cards->count; i++)
        json_array_append_new(devices, describe_card(cards, i));
    json_object_set_new(health, "ready", json_boolean(turns_has_card(cards->turns)));
    json_object_set_new(health, "worker_restarts", json_integer(cards->restarts));
    json_object_set_new(health, "devices", devices);
}
