#include "server/fleet/member.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "server/fleet/order.h"
#include "server/fleet/parcel.h"
#include "server/log.h"

enum {
    PAUSE_MS = 100,
    FLUSH_MS = 1000
};

/* The thread that pulls the orders of one target and urgency. */
typedef struct {
    Member *member;
    bool is_urgent;
    Tap tap;
    pthread_t thread;
} Puller;

/* An order in hand, which has a thread of its own. */
typedef struct Delivery {
    LIST_ENTRY(Delivery) siblings;
    Member *member;
    natsMsg *message;
    bool is_urgent;
    uint64_t try; /* From 1, as the broker counts. */
} Delivery;

struct Member {
    Arena arena;
    MemberOptions options;
    Validator *validator;
    Broker *broker;
    json_t *targets;
    Puller *pullers;
    size_t puller_count;
    pthread_mutex_t lock; /* Guards all that follows. */
    pthread_cond_t changed;
    bool is_draining;
    LIST_HEAD(, Delivery) in_hand;
    int running, repeats, pulling;
    int64_t finished;
};

/* NULL when the order should have another try. */
static json_t *answer_order(const Delivery *delivery) {
    const Member *member = delivery->member;
    Error fault;
    if (delivery->try > ORDER_MOST_TRIES) {
        error_format(&fault, "set aside after %d tries, in which its workers died or fell silent",
                     ORDER_MOST_TRIES);
        return answer_make(member->options.name, NULL, &fault);
    }
    json_auto_t *order = NULL;
    Verdict verdict = {0};
    bool is_judged =
        parcel_open(member->broker, delivery->message, &order, &(bool){false}, &fault) == PARCEL_OK &&
        validator_run(member->validator, json_object_get(order, "record"),
                      (delivery->is_urgent ? RUN_URGENTLY : 0) |
                          (json_get_bool(order, "afresh", false) ? RUN_AFRESH : 0),
                      &verdict, &fault);
    if (!is_judged)
        log_message(LOG_LEVEL_WARNING, "service_fault", fault.message);
    json_t *answer = is_judged || delivery->try == ORDER_MOST_TRIES
                         ? answer_make(member->options.name, is_judged ? &verdict : NULL, &fault)
                         : NULL;
    verdict_free(&verdict);
    return answer;
}

/* Keeps trying while the broker is away. */
static void send_answer(const Delivery *delivery, const json_t *answer) {
    SCOPED_ARENA(arena);
    const Member *member = delivery->member;
    Ticket ticket = ticket_of(delivery->message);
    const char *subject = arena_format(&arena, SUBJECT_ANSWERS ".%s", ticket.hex);
    Error error;
    ParcelStatus status = PARCEL_DELAYED;
    for (int tries = 0; status == PARCEL_DELAYED && ticket.hex[0]; tries++) {
        if (tries > 0)
            nats_Sleep(PAUSE_MS);
        if (broker_is_connected(member->broker))
            status = parcel_send(member->broker, subject, &ticket, answer, &(bool){false}, &error);
    }
    if (status == PARCEL_BROKEN) {
        error_format_context(&error, "the result");
        json_auto_t *excuse = answer_make(member->options.name, NULL, &error);
        send_answer(delivery, excuse);
    }
}

static void *serve_delivery(void *context) {
    Delivery *delivery = context;
    Member *member = delivery->member;
    json_t *answer = answer_order(delivery);
    if (answer)
        send_answer(delivery, answer);
    json_decref(answer);
    nats_ReleaseThreadMemory();
    pthread_mutex_lock(&member->lock);
    (answer ? natsMsg_Ack : natsMsg_Nak)(delivery->message, NULL);
    natsMsg_Destroy(delivery->message);
    LIST_REMOVE(delivery, siblings);
    member->running--;
    member->repeats -= delivery->try > 1;
    member->finished += answer != NULL;
    free(delivery);
    pthread_cond_broadcast(&member->changed);
    pthread_mutex_unlock(&member->lock);
    return NULL;
}

static void start_delivery(const Puller *puller, natsMsg *message) {
    Member *member = puller->member;
    Delivery *delivery = memory_new(1, sizeof *delivery);
    *delivery = (Delivery){.member = member, .message = message, .is_urgent = puller->is_urgent, .try = 1};
    jsMsgMetaData *facts = NULL;
    if (natsMsg_GetMetaData(&facts, message) == NATS_OK)
        delivery->try = facts->NumDelivered;
    jsMsgMetaData_Destroy(facts);
    pthread_mutex_lock(&member->lock);
    LIST_INSERT_HEAD(&member->in_hand, delivery, siblings);
    member->running++;
    member->repeats += delivery->try > 1;
    pthread_mutex_unlock(&member->lock);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve_delivery, delivery) != 0)
        _exit(EXIT_OUT_OF_MEMORY);
    pthread_detach(thread);
}

/* Single POSTs start even on a busy worker. Nothing joins an order that has been tried before: if that is
 * what kills workers, it must not use up the tries of others. False when draining. */
static bool wait_for_room(const Puller *puller) {
    Member *member = puller->member;
    int most = puller->is_urgent ? 2 * member->options.jobs : member->options.jobs;
    pthread_mutex_lock(&member->lock);
    while (!member->is_draining &&
           (member->running >= most || member->repeats > 0 || !validator_ready(member->validator)))
        clock_wait_until(&member->changed, &member->lock, clock_ms() + PAUSE_MS);
    bool goes_on = !member->is_draining;
    member->pulling -= !goes_on;
    pthread_cond_broadcast(&member->changed);
    pthread_mutex_unlock(&member->lock);
    return goes_on;
}

static void *pull_orders(void *context) {
    Puller *puller = context;
    while (wait_for_room(puller)) {
        natsMsgList messages = tap_fetch(&puller->tap, 1);
        for (int i = 0; i < messages.Count; i++) {
            start_delivery(puller, messages.Msgs[i]);
            messages.Msgs[i] = NULL;
        }
        natsMsgList_Destroy(&messages);
    }
    return NULL;
}

static bool lists(Text list, const char *word) {
    SCOPED_ARENA(arena);
    return strstr(arena_format(&arena, ",%.*s,", TEXT_ARGS(list)), arena_format(&arena, ",%s,", word));
}

static bool choose_targets(Member *member, Error *error) {
    const char *list = member->options.targets;
    if (list == NULL) {
        json_auto_t *health = validator_health(member->validator);
        const char *card = json_get_string(json_array_get(json_object_get(health, "devices"), 0), "arch", "");
        list = arena_format(&member->arena, "%s,%s", validator_target(member->validator), card);
    } else {
        char *rest = arena_string(&member->arena, text_of(list));
        for (const char *name; (name = strsep(&rest, ","));)
            if (strcmp(name, "all") != 0 && target_find(name) == NULL)
                return error_set(error, "--takes: unknown target \"%s\"", name);
    }
    for (size_t i = 0; i < target_count(); i++)
        if (lists(text_of(list), "all") || lists(text_of(list), target_at(i)->name))
            json_array_append_new(member->targets, json_string(target_at(i)->name));
    return true;
}

static void start_pullers(Member *member) {
    member->puller_count = 2 * json_array_size(member->targets);
    member->pulling = (int)member->puller_count;
    member->pullers = ARENA_ARRAY(&member->arena, Puller, member->puller_count);
    for (size_t i = 0; i < member->puller_count; i++) {
        Puller *puller = &member->pullers[i];
        const char *target = json_string_value(json_array_get(member->targets, i / 2));
        *puller = (Puller){.member = member, .is_urgent = i % 2 == 0};
        puller->tap = (Tap){.broker = member->broker,
                            .stream = STREAM_ORDERS,
                            .consumer = broker_consumer_of_orders(&member->arena, target, puller->is_urgent)};
        if (pthread_create(&puller->thread, NULL, pull_orders, puller) != 0)
            _exit(EXIT_OUT_OF_MEMORY);
    }
}

Member *member_start(const MemberOptions *options, Validator *validator, Error *error) {
    Member *member = memory_new(1, sizeof *member);
    *member = (Member){.options = *options,
                       .validator = validator,
                       .targets = json_array(),
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER};
    if (choose_targets(member, error))
        member->broker = broker_new(&options->broker, options->name, error);
    if (member->broker == NULL) {
        member_free(member);
        return NULL;
    }
    start_pullers(member);
    return member;
}

static void report(Member *member, bool is_leaving) {
    json_auto_t *state = validator_health(member->validator);
    pthread_mutex_lock(&member->lock);
    Delivery *delivery;
    LIST_FOREACH(delivery, &member->in_hand, siblings) {
        natsMsg_InProgress(delivery->message, NULL);
    }
    json_object_update_new(
        state,
        json_pack("{so ss sO si si sI sb sb}", "name", json_from_string(member->options.name), "version",
                  KASSAY_VERSION, "targets", member->targets, "jobs", member->options.jobs, "running",
                  member->running, "finished", (json_int_t)member->finished, "ready",
                  !member->is_draining && json_get_bool(state, "ready", false), "is_leaving", is_leaving));
    pthread_mutex_unlock(&member->lock);
    SCOPED_BUFFER(text);
    json_append(&text, state);
    natsConnection_Publish(member->broker->connection, SUBJECT_WORKERS, text.data, (int)text.size);
}

bool member_beat(Member *member, Error *error) {
    if (broker_is_connected(member->broker))
        report(member, false);
    return !natsConnection_IsClosed(member->broker->connection) ||
           error_set(error, "the broker no longer lets this worker in");
}

bool member_drain(Member *member, double deadline_ms) {
    bool is_idle = false;
    do {
        double beat_ms = fmin(deadline_ms, clock_ms() + MEMBER_BEAT_MS);
        pthread_mutex_lock(&member->lock);
        member->is_draining = true;
        pthread_cond_broadcast(&member->changed);
        while (member->running + member->pulling > 0 &&
               clock_wait_until(&member->changed, &member->lock, beat_ms)) {
        }
        is_idle = member->running + member->pulling == 0;
        pthread_mutex_unlock(&member->lock);
        member_beat(member, &(Error){0});
    } while (!is_idle && clock_ms() < deadline_ms);
    if (broker_is_connected(member->broker)) {
        report(member, true);
        natsConnection_FlushTimeout(member->broker->connection, FLUSH_MS);
    }
    return is_idle;
}

void member_free(Member *member) {
    if (member == NULL)
        return;
    for (size_t i = 0; i < member->puller_count; i++) {
        pthread_join(member->pullers[i].thread, NULL);
        tap_close(&member->pullers[i].tap);
    }
    broker_free(member->broker);
    json_decref(member->targets);
    arena_free(&member->arena);
    free(member);
}
