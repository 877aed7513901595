#include "server/fleet/flights.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/fleet/parcel.h"
#include "server/log.h"

enum {
    COLLECTORS = 4, /* Most of an answer's cost is parsing it, which can go on beside the store's writes. */
    ANSWERS_AT_ONCE = 16
};

typedef struct Flight {
    TAILQ_ENTRY(Flight) siblings;
    Ticket ticket;
    Order order;
    Landing *landing;
    void *context;
    double check_ms; /* When to ask whether the broker still has it. */
    int refusals;
    bool has_parts;
} Flight;

struct Flights {
    Broker *broker;
    const Policy *policy;
    int deadline_seconds;
    pthread_t collectors[COLLECTORS];
    atomic_bool is_closed, needs_layout;
    bool was_connected;
    pthread_mutex_t lock;
    TAILQ_HEAD(, Flight) out; /* Oldest first, which is about the order of their answers. */
};

static Flight *find(Flights *flights, const Ticket *ticket) {
    Flight *flight = TAILQ_FIRST(&flights->out);
    while (flight && strcmp(flight->ticket.hex, ticket->hex) != 0)
        flight = TAILQ_NEXT(flight, siblings);
    return flight;
}

/* A flight may land at any moment, so whoever works outside the lock has a copy, and owns its body. */
static Flight copy_of(const Flight *flight) {
    json_incref(flight->order.body);
    return *flight;
}

static void land(Flights *flights, const Ticket *ticket, Verdict *verdict, const Error *fault) {
    pthread_mutex_lock(&flights->lock);
    Flight *flight = find(flights, ticket);
    if (flight)
        TAILQ_REMOVE(&flights->out, flight, siblings);
    pthread_mutex_unlock(&flights->lock);
    if (flight == NULL) {
        if (verdict)
            verdict_free(verdict);
        return;
    }
    flight->landing(flight->context, verdict, fault);
    if (flight->has_parts && !flights->is_closed)
        parcel_drop_parts(flights->broker, ticket);
    json_decref(flight->order.body);
    free(flight);
}

static const char *subject_of(Arena *arena, const Flight *flight) {
    return broker_subject_of_orders(arena, flight->order.target->name, flight->order.is_urgent,
                                    flight->ticket.hex);
}

static void publish(Flights *flights, Flight *copy) {
    SCOPED_ARENA(arena);
    Error error;
    bool is_connected = broker_is_connected(flights->broker);
    ParcelStatus status = is_connected ? parcel_send(flights->broker, subject_of(&arena, copy), &copy->ticket,
                                                     copy->order.body, &copy->has_parts, &error)
                                       : PARCEL_DELAYED;
    if (status == PARCEL_BROKEN)
        land(flights, &copy->ticket, NULL, &error);
    if (status == PARCEL_DELAYED && is_connected && !atomic_exchange(&flights->needs_layout, true))
        log_message(LOG_LEVEL_WARNING, "order_waits_for_broker", error.message);
    pthread_mutex_lock(&flights->lock);
    Flight *flight = find(flights, &copy->ticket);
    if (flight) {
        flight->has_parts |= copy->has_parts;
        flight->check_ms = status == PARCEL_OK ? clock_ms() + 1e3 * flights->deadline_seconds : 0;
    }
    pthread_mutex_unlock(&flights->lock);
    if (flight == NULL && copy->has_parts)
        parcel_drop_parts(flights->broker, &copy->ticket);
}

void flights_send(Flights *flights, Order order, Landing *landing, void *context) {
    Flight *flight = memory_new(1, sizeof *flight);
    *flight = (Flight){
        .ticket = ticket_new(), .order = order, .landing = landing, .context = context, .check_ms = INFINITY};
    Flight copy = copy_of(flight);
    pthread_mutex_lock(&flights->lock);
    TAILQ_INSERT_TAIL(&flights->out, flight, siblings);
    pthread_mutex_unlock(&flights->lock);
    if (flights->is_closed)
        land(flights, &copy.ticket, NULL, NULL);
    else
        publish(flights, &copy);
    json_decref(copy.order.body);
}

static bool is_missing(Flights *flights, const Flight *flight) {
    SCOPED_ARENA(arena);
    natsMsg *message = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetLastMsg(&message, flights->broker->streams, STREAM_ORDERS,
                                      subject_of(&arena, flight), NULL, &code);
    natsMsg_Destroy(message);
    if (code == JSStreamNotFoundErr)
        flights->needs_layout = true;
    return status == NATS_NOT_FOUND;
}

static size_t copy_due(Flights *flights, Arena *arena, Flight **copies) {
    size_t count = 0;
    double now_ms = clock_ms();
    pthread_mutex_lock(&flights->lock);
    Flight *flight;
    TAILQ_FOREACH(flight, &flights->out, siblings) {
        if (flight->check_ms > now_ms)
            continue;
        flight->check_ms = now_ms + 1e3 * flights->deadline_seconds;
        *ARENA_PUSH(arena, *copies, count) = copy_of(flight);
    }
    pthread_mutex_unlock(&flights->lock);
    return count;
}

void flights_mend(Flights *flights) {
    bool is_connected = broker_is_connected(flights->broker);
    bool has_returned = is_connected && !flights->was_connected;
    flights->was_connected = is_connected;
    if (!is_connected)
        return;
    Error error;
    if ((atomic_exchange(&flights->needs_layout, false) || has_returned) &&
        !broker_lay_out(flights->broker, flights->deadline_seconds, &error)) {
        flights->needs_layout = true;
        log_message(LOG_LEVEL_WARNING, "broker_unusable", error.message);
        return;
    }
    SCOPED_ARENA(arena);
    Flight *due = NULL;
    size_t count = copy_due(flights, &arena, &due);
    for (size_t i = 0; i < count; i++) {
        if (!flights->is_closed && broker_is_connected(flights->broker) && is_missing(flights, &due[i]))
            publish(flights, &due[i]);
        json_decref(due[i].order.body);
    }
}

/* Its worker has acknowledged the order, so flights_mend will find it missing and send it again. */
static void refuse(Flights *flights, const Ticket *ticket, const Error *cause) {
    log_message(LOG_LEVEL_WARNING, "answer_refused", cause->message);
    pthread_mutex_lock(&flights->lock);
    Flight *flight = find(flights, ticket);
    bool is_hopeless = flight && ++flight->refusals >= ORDER_MOST_TRIES;
    pthread_mutex_unlock(&flights->lock);
    if (is_hopeless)
        land(flights, ticket, NULL, cause);
}

static void take_answer(Flights *flights, const Ticket *ticket, json_t *answer) {
    pthread_mutex_lock(&flights->lock);
    const Flight *flight = find(flights, ticket);
    Order order = flight ? copy_of(flight).order : (Order){0};
    pthread_mutex_unlock(&flights->lock);
    if (order.body == NULL)
        return; /* A repeat, or for an earlier server. */
    Verdict verdict;
    Error error;
    AnswerKind kind = answer_read(&order, flights->policy, answer, &verdict, &error);
    json_decref(order.body);
    if (kind == ANSWER_REFUSED)
        refuse(flights, ticket, &error);
    else
        land(flights, ticket, kind == ANSWER_VERDICT ? &verdict : NULL, kind == ANSWER_FAULT ? &error : NULL);
}

static void collect_one(Flights *flights, natsMsg *message) {
    Ticket ticket = ticket_of(message);
    json_auto_t *answer = NULL;
    bool has_parts = false;
    Error error;
    ParcelStatus status =
        ticket.hex[0] ? parcel_open(flights->broker, message, &answer, &has_parts, &error) : PARCEL_OK;
    if (status == PARCEL_DELAYED)
        return;
    if (status == PARCEL_BROKEN)
        refuse(flights, &ticket, &error);
    else
        take_answer(flights, &ticket, answer);
    natsMsg_Ack(message, NULL);
    pthread_mutex_lock(&flights->lock);
    Flight *flight = has_parts ? find(flights, &ticket) : NULL;
    if (flight)
        flight->has_parts = true;
    pthread_mutex_unlock(&flights->lock);
    if (has_parts && flight == NULL)
        parcel_drop_parts(flights->broker, &ticket);
}

static void *collect(void *context) {
    Flights *flights = context;
    Tap tap = {.broker = flights->broker, .stream = STREAM_ANSWERS, .consumer = CONSUMER_OF_ANSWERS};
    while (!flights->is_closed) {
        natsMsgList messages = tap_fetch(&tap, ANSWERS_AT_ONCE);
        for (int i = 0; i < messages.Count; i++)
            collect_one(flights, messages.Msgs[i]);
        natsMsgList_Destroy(&messages);
    }
    tap_close(&tap);
    return NULL;
}

Flights *flights_new(Broker *broker, const Policy *policy, int deadline_seconds, Error *error) {
    if (!broker_claim(broker, deadline_seconds, error))
        return NULL;
    Flights *flights = memory_new(1, sizeof *flights);
    *flights = (Flights){.broker = broker,
                         .policy = policy,
                         .deadline_seconds = deadline_seconds,
                         .was_connected = true,
                         .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&flights->out);
    for (int i = 0; i < COLLECTORS; i++)
        if (pthread_create(&flights->collectors[i], NULL, collect, flights) != 0)
            _exit(EXIT_OUT_OF_MEMORY);
    return flights;
}

void flights_close(Flights *flights) {
    if (atomic_exchange(&flights->is_closed, true))
        return;
    for (int i = 0; i < COLLECTORS; i++)
        pthread_join(flights->collectors[i], NULL);
    for (;;) {
        pthread_mutex_lock(&flights->lock);
        Ticket ticket = TAILQ_EMPTY(&flights->out) ? (Ticket){0} : TAILQ_FIRST(&flights->out)->ticket;
        pthread_mutex_unlock(&flights->lock);
        if (ticket.hex[0] == '\0')
            return;
        land(flights, &ticket, NULL, NULL);
    }
}

void flights_free(Flights *flights) {
    if (flights)
        flights_close(flights);
    free(flights);
}
