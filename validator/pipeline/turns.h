/* Who may use which card when. Any thread may use it.
 *
 * Most trials have a card to themselves. Those that mostly wait for Python share one, in batches: they run
 * their checks side by side, each with a seat, and pause before they are timed. Once none is checking, each
 * in turn has the card alone until it ends. Then the next batch begins. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MOST_SEATS = 8,
    /* Each needs its own worker for the problem, and making that costs as much as sharing the card saves. */
    MOST_SEATS_OF_PROBLEM = 2,
};

typedef enum {
    TURN_WAITING,
    TURN_CHECKING,
    TURN_PAUSED,
    TURN_ALONE,
    TURN_REFUSED, /* Every card is lost. */
} TurnState;

typedef struct Turn {
    /* The caller sets these. */
    double memory; /* The part of a card's that it expects to need, if it can share the card. Otherwise 0. */
    int64_t problem;
    bool is_urgent;
    bool can_be_sent_ahead;
    /* It may read these once turns_await has returned. */
    TurnState state;
    size_t card, seat;
    bool had_company; /* Final once it has been alone, or has left. */

    struct Turn *next;
    pthread_cond_t woken;
} Turn;

typedef struct Turns Turns;

Turns *turns_new(size_t cards, size_t seats);
void turns_free(Turns *turns);

/* Neither waits. The first gets in line, and the second asks to have the card alone. */
void turns_join(Turns *turns, Turn *turn);
void turns_pause(Turns *turns, Turn *turn);

/* Waits until it may go on. False when it is refused, and then it need not leave. */
bool turns_await(Turns *turns, Turn *turn);

void turns_leave(Turns *turns, Turn *turn, bool is_card_lost);

/* For a turn that is alone: the one that will follow it in its seat, if that can be sent ahead, or NULL. */
Turn *turns_choose_next(Turns *turns, const Turn *turn);

/* Gives the turn a lost card that is due for another try, if there is one. */
bool turns_take_lost_card(Turns *turns, Turn *turn);

/* Whether any card is not lost. */
bool turns_has_card(Turns *turns);

/* How many are in line or on a card. */
size_t turns_count(Turns *turns);

typedef struct {
    bool is_busy, is_lost;
    double busy_ms;
} CardUse;

CardUse turns_use(Turns *turns, size_t card);
