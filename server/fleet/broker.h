/* The connection to NATS, and what a fleet keeps there. Any thread may use a broker.
 *
 *   subject                               stream           holds
 *   kassay.orders.TARGET.URGENCY.TICKET   KASSAY_ORDERS    a record to validate, until a worker has answered
 *   kassay.answers.TICKET                 KASSAY_ANSWERS   its verdict, until the server has stored it
 *   kassay.parts.TICKET.NAME.N            KASSAY_PARTS     the pieces of either, when it exceeds one message
 *   kassay.workers                                         each worker's state, twice a second
 *   kassay.server                                          a request that only a running server answers */
#pragma once

#include <nats/nats.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/error.h"

#define STREAM_ORDERS "KASSAY_ORDERS"
#define STREAM_ANSWERS "KASSAY_ANSWERS"
#define STREAM_PARTS "KASSAY_PARTS"
#define SUBJECT_ORDERS "kassay.orders"
#define SUBJECT_ANSWERS "kassay.answers"
#define SUBJECT_PARTS "kassay.parts"
#define SUBJECT_WORKERS "kassay.workers"
#define CONSUMER_OF_ANSWERS "server"

/* All but `urls` may be NULL. */
typedef struct {
    const char *urls; /* Separated by commas. They may hold a password, so no message quotes them. */
    const char *credentials_path, *authority_path, *certificate_path, *key_path;
} BrokerOptions;

typedef struct {
    natsConnection *connection;
    jsCtx *streams;
    pthread_mutex_t lock; /* Guards the subscriptions, which are all freed with the broker. */
    natsSubscription **subscriptions;
    size_t subscription_count;
} Broker;

/* Fails when no broker lets it in. Later it connects again by itself, for as long as that takes. */
Broker *broker_new(const BrokerOptions *options, const char *client_name, Error *error);
void broker_free(Broker *broker);

bool broker_is_connected(const Broker *broker);

/* The handler may run until broker_free returns. */
bool broker_subscribe(Broker *broker, const char *subject, natsMsgHandler handler, void *context,
                      Error *error);

Text broker_bytes(const natsMsg *message);

/* Whether `status` is a success. If not, the error says what went wrong while `doing`. */
bool broker_check(natsStatus status, const char *doing, Error *error);

/* For the server: makes the streams and their consumers, where they are missing. */
bool broker_lay_out(Broker *broker, int deadline_seconds, Error *error);

/* For the server: fails when another one uses the broker. Else lays it out, and drops what an earlier one
 * left there, which the store still has. */
bool broker_claim(Broker *broker, int deadline_seconds, Error *error);

const char *broker_consumer_of_orders(Arena *arena, const char *target, bool is_urgent);
const char *broker_subject_of_orders(Arena *arena, const char *target, bool is_urgent, const char *ticket);

/* One thread's way to a consumer's messages. Set the first three members. */
typedef struct {
    Broker *broker;
    const char *stream, *consumer;
    natsSubscription *subscription;
} Tap;

/* Waits a moment for up to `most` messages, and gives none while the broker or the consumer is away. The
 * caller destroys the list. */
natsMsgList tap_fetch(Tap *tap, int most);
void tap_close(Tap *tap);
