#include "validator/pipeline/turns.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"

enum {
    RETRY_LOST_CARD_MS = 2000,
    /* Trials that fail never pause, and a run of them must not keep a batch open for ever. */
    MOST_IN_BATCH = 2 * MOST_SEATS,
};

/* Of a card's memory, for one batch. The rest is for the workers that wait. */
#define MOST_SHARED_MEMORY 0.6

typedef struct {
    Turn *seats[MOST_SEATS];
    size_t count;
    size_t admitted; /* Since the card was last empty. */
    Turn *next;      /* Has left the line, and gets this card when it is empty. */
    bool is_lost;
    double retry_at_ms, busy_since_ms, busy_ms;
} Occupancy;

struct Turns {
    pthread_mutex_t lock;
    Turn *line; /* The urgent ones first, and each kind in the order of arrival. */
    size_t waiting, seat_count, card_count;
    Occupancy *cards;
};

Turns *turns_new(size_t cards, size_t seats) {
    Turns *turns = memory_new(1, sizeof *turns);
    *turns = (Turns){PTHREAD_MUTEX_INITIALIZER, .seat_count = seats, .card_count = cards,
                     .cards = memory_new(cards, sizeof(Occupancy))};
    return turns;
}

void turns_free(Turns *turns) {
    if (turns)
        free(turns->cards);
    free(turns);
}

static void wake(Turn *turn, TurnState state) {
    turn->state = state;
    pthread_cond_signal(&turn->woken);
}

static Turn *find(const Occupancy *card, TurnState state) {
    for (size_t seat = 0; seat < MOST_SEATS; seat++)
        if (card->seats[seat] && card->seats[seat]->state == state)
            return card->seats[seat];
    return NULL;
}

static bool can_join(const Turns *turns, const Occupancy *card, const Turn *turn) {
    if (card->is_lost || card->count == 0)
        return !card->is_lost;
    double memory = turn->memory;
    size_t alike = 0;
    for (size_t seat = 0; seat < MOST_SEATS; seat++) {
        const Turn *other = card->seats[seat];
        memory += other ? other->memory : 0;
        alike += other && other->problem == turn->problem;
    }
    bool is_open = !find(card, TURN_PAUSED) && !find(card, TURN_ALONE) && card->admitted < MOST_IN_BATCH;
    return is_open && card->count < turns->seat_count && turn->memory > 0 && memory <= MOST_SHARED_MEMORY &&
           alike < MOST_SEATS_OF_PROBLEM;
}

static Occupancy *emptiest_for(const Turns *turns, const Turn *turn) {
    Occupancy *best = NULL;
    for (Occupancy *card = turns->cards; card < turns->cards + turns->card_count; card++)
        if (can_join(turns, card, turn) && (best == NULL || card->count < best->count))
            best = card;
    return best;
}

static void admit(const Turns *turns, Occupancy *card, Turn *turn) {
    if (card->count++ == 0) {
        card->admitted = 0;
        card->busy_since_ms = clock_ms();
    }
    card->admitted++;
    turn->card = (size_t)(card - turns->cards);
    for (turn->seat = 0; card->seats[turn->seat];)
        turn->seat++;
    card->seats[turn->seat] = turn;
    for (size_t seat = 0; seat < MOST_SEATS && card->count > 1; seat++)
        if (card->seats[seat])
            card->seats[seat]->had_company = true;
    wake(turn, turn->memory > 0 ? TURN_CHECKING : TURN_ALONE);
}

static Turn *take_from_line(Turns *turns, Turn **place) {
    Turn *turn = *place;
    *place = turn->next;
    turns->waiting--;
    return turn;
}

static bool is_every_card_lost(const Turns *turns) {
    for (size_t i = 0; i < turns->card_count; i++)
        if (!turns->cards[i].is_lost)
            return false;
    return true;
}

/* One that does not fit a batch is passed, but only by its own kind, and it is first on an empty card. */
static void serve_line(Turns *turns) {
    while (turns->line && is_every_card_lost(turns))
        wake(take_from_line(turns, &turns->line), TURN_REFUSED);
    for (Turn **place = &turns->line; *place && (*place)->is_urgent == turns->line->is_urgent;) {
        Occupancy *card = emptiest_for(turns, *place);
        if (card)
            admit(turns, card, take_from_line(turns, place));
        else
            place = &(*place)->next;
    }
}

static void serve_paused(const Occupancy *card) {
    Turn *paused = find(card, TURN_PAUSED);
    if (paused && !find(card, TURN_CHECKING) && !find(card, TURN_ALONE))
        wake(paused, TURN_ALONE);
}

void turns_join(Turns *turns, Turn *turn) {
    pthread_cond_init(&turn->woken, NULL);
    pthread_mutex_lock(&turns->lock);
    Turn **place = &turns->line;
    while (*place && (!turn->is_urgent || (*place)->is_urgent))
        place = &(*place)->next;
    turn->next = *place;
    *place = turn;
    turns->waiting++;
    serve_line(turns);
    pthread_mutex_unlock(&turns->lock);
}

void turns_pause(Turns *turns, Turn *turn) {
    pthread_mutex_lock(&turns->lock);
    if (turn->state == TURN_CHECKING)
        turn->state = TURN_PAUSED;
    serve_paused(&turns->cards[turn->card]);
    pthread_mutex_unlock(&turns->lock);
}

bool turns_await(Turns *turns, Turn *turn) {
    pthread_mutex_lock(&turns->lock);
    while (turn->state == TURN_WAITING || turn->state == TURN_PAUSED)
        pthread_cond_wait(&turn->woken, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
    if (turn->state == TURN_REFUSED)
        pthread_cond_destroy(&turn->woken);
    return turn->state != TURN_REFUSED;
}

void turns_leave(Turns *turns, Turn *turn, bool is_card_lost) {
    pthread_mutex_lock(&turns->lock);
    Occupancy *card = &turns->cards[turn->card];
    card->seats[turn->seat] = NULL;
    if (--card->count == 0)
        card->busy_ms += clock_ms() - card->busy_since_ms;
    card->is_lost = is_card_lost && !turn->had_company; /* Others may only have left it no room. */
    card->retry_at_ms = clock_ms() + RETRY_LOST_CARD_MS;
    if (card->next)
        admit(turns, card, card->next);
    card->next = NULL;
    serve_paused(card);
    serve_line(turns);
    pthread_mutex_unlock(&turns->lock);
    pthread_cond_destroy(&turn->woken);
}

/* Only while the line is long enough for the other cards too: this one's candidate may take seconds. */
Turn *turns_choose_next(Turns *turns, const Turn *turn) {
    pthread_mutex_lock(&turns->lock);
    bool has_next = turns->waiting >= turns->card_count && turns->line->can_be_sent_ahead;
    Turn *next = turns->cards[turn->card].next = has_next ? take_from_line(turns, &turns->line) : NULL;
    pthread_mutex_unlock(&turns->lock);
    return next;
}

bool turns_take_lost_card(Turns *turns, Turn *turn) {
    pthread_mutex_lock(&turns->lock);
    Occupancy *due = NULL;
    for (Occupancy *card = turns->cards; card < turns->cards + turns->card_count && due == NULL; card++)
        if (card->is_lost && card->count == 0 && clock_ms() >= card->retry_at_ms)
            due = card;
    if (due) {
        pthread_cond_init(&turn->woken, NULL);
        admit(turns, due, turn);
    }
    pthread_mutex_unlock(&turns->lock);
    return due != NULL;
}

bool turns_has_card(Turns *turns) {
    pthread_mutex_lock(&turns->lock);
    bool has_card = !is_every_card_lost(turns);
    pthread_mutex_unlock(&turns->lock);
    return has_card;
}

size_t turns_count(Turns *turns) {
    pthread_mutex_lock(&turns->lock);
    size_t count = turns->waiting;
    for (size_t i = 0; i < turns->card_count; i++)
        count += turns->cards[i].count;
    pthread_mutex_unlock(&turns->lock);
    return count;
}

CardUse turns_use(Turns *turns, size_t card) {
    pthread_mutex_lock(&turns->lock);
    const Occupancy *held = &turns->cards[card];
    CardUse use = {held->count > 0, held->is_lost, held->busy_ms};
    use.busy_ms += use.is_busy ? clock_ms() - held->busy_since_ms : 0;
    pthread_mutex_unlock(&turns->lock);
    return use;
}
