#include "server/fleet/broker.h"

#include <stdlib.h>
#include <string.h>

#include "server/log.h"
#include "validator/task/target.h"

#define SUBJECT_SERVER "kassay.server"

enum {
    RECONNECT_MS = 250,
    PING_MS = 10000,
    REQUEST_MS = 5000,
    FETCH_MS = 500,
    MOST_WAITING_WORKERS = 16384
};

bool broker_check(natsStatus status, const char *doing, Error *error) {
    if (status == NATS_OK)
        return true;
    natsStatus last_status;
    Text detail = text_of(nats_GetLastError(&last_status));
    /* The library starts its message with a place in its own source. A URL may hold a password. */
    size_t start = text_find(detail, 0, "): ") + strlen("): ");
    bool is_useful =
        last_status == status && start < detail.size && text_find(detail, 0, "://") == detail.size;
    return error_set(error, "%s: %s", doing, is_useful ? detail.data + start : natsStatus_GetText(status));
}

static void note_connection(natsConnection *connection, void *context) {
    (void)context;
    if (!natsConnection_IsClosed(connection))
        log_event(LOG_LEVEL_WARNING,
                  natsConnection_IsReconnecting(connection) ? "broker_lost" : "broker_regained", NULL);
}

static void note_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                       void *context) {
    (void)connection;
    (void)subscription;
    (void)context;
    log_message(LOG_LEVEL_WARNING, "broker_error", natsStatus_GetText(status));
}

static natsStatus set_urls(natsOptions *settings, const char *list) {
    SCOPED_ARENA(arena);
    const char **urls = NULL;
    size_t count = 0;
    char *rest = arena_string(&arena, text_of(list));
    for (const char *url; (url = strsep(&rest, ","));)
        *ARENA_PUSH(&arena, urls, count) = url;
    return natsOptions_SetServers(settings, urls, (int)count);
}

static bool set_security(natsOptions *settings, const BrokerOptions *options, Error *error) {
    const char *authority = options->authority_path, *certificate = options->certificate_path;
    if (!certificate != !options->key_path)
        return error_set(error, "--queue-cert and --queue-key go together");
    if (authority || certificate || strstr(options->urls, "tls://"))
        if (!broker_check(natsOptions_SetSecure(settings, true), "TLS", error))
            return false;
    return (!authority ||
            broker_check(natsOptions_LoadCATrustedCertificates(settings, authority), "--queue-ca", error)) &&
           (!certificate ||
            broker_check(natsOptions_LoadCertificatesChain(settings, certificate, options->key_path),
                         "--queue-cert", error)) &&
           (!options->credentials_path ||
            broker_check(natsOptions_SetUserCredentialsFromFiles(settings, options->credentials_path, NULL),
                         "--queue-credentials", error));
}

static bool connect_broker(Broker *broker, natsOptions *settings, const BrokerOptions *options,
                           Error *error) {
    natsOptions_SetTimeout(settings, REQUEST_MS);
    natsOptions_SetMaxReconnect(settings, -1);
    natsOptions_SetReconnectWait(settings, RECONNECT_MS);
    natsOptions_SetPingInterval(settings, PING_MS);
    natsOptions_SetSendAsap(settings, true);
    natsOptions_SetFailRequestsOnDisconnect(settings, true);
    natsOptions_SetDisconnectedCB(settings, note_connection, NULL);
    natsOptions_SetReconnectedCB(settings, note_connection, NULL);
    natsOptions_SetErrorHandler(settings, note_error, NULL);
    return broker_check(set_urls(settings, options->urls), "--queue", error) &&
           set_security(settings, options, error) &&
           broker_check(natsConnection_Connect(&broker->connection, settings),
                        "cannot connect to the broker of --queue", error) &&
           broker_check(natsConnection_JetStream(&broker->streams, broker->connection,
                                                 &(jsOptions){.Wait = REQUEST_MS}),
                        "JetStream", error);
}

Broker *broker_new(const BrokerOptions *options, const char *client_name, Error *error) {
    Broker *broker = memory_new(1, sizeof *broker);
    *broker = (Broker){.lock = PTHREAD_MUTEX_INITIALIZER};
    natsOptions *settings = NULL;
    bool is_connected = broker_check(natsOptions_Create(&settings), "NATS", error) &&
                        broker_check(natsOptions_SetName(settings, client_name), "NATS", error) &&
                        connect_broker(broker, settings, options, error);
    natsOptions_Destroy(settings);
    if (is_connected)
        return broker;
    broker_free(broker);
    return NULL;
}

/* The connection closes first, since libnats 3.4 may hand a message to a freed subscription. */
void broker_free(Broker *broker) {
    if (broker == NULL)
        return;
    natsConnection_Close(broker->connection);
    for (size_t i = 0; i < broker->subscription_count; i++)
        natsSubscription_Destroy(broker->subscriptions[i]);
    free(broker->subscriptions);
    jsCtx_Destroy(broker->streams);
    natsConnection_Destroy(broker->connection);
    nats_CloseAndWait(REQUEST_MS);
    free(broker);
}

bool broker_is_connected(const Broker *broker) {
    return natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED;
}

static void keep_subscription(Broker *broker, natsSubscription *subscription) {
    pthread_mutex_lock(&broker->lock);
    size_t count = ++broker->subscription_count;
    broker->subscriptions = memory_resize(broker->subscriptions, count, sizeof *broker->subscriptions);
    broker->subscriptions[count - 1] = subscription;
    pthread_mutex_unlock(&broker->lock);
}

bool broker_subscribe(Broker *broker, const char *subject, natsMsgHandler handler, void *context,
                      Error *error) {
    natsSubscription *subscription = NULL;
    natsStatus status =
        natsConnection_Subscribe(&subscription, broker->connection, subject, handler, context);
    if (status == NATS_OK)
        keep_subscription(broker, subscription);
    return broker_check(status, subject, error);
}

Text broker_bytes(const natsMsg *message) {
    size_t size = (size_t)natsMsg_GetDataLength(message);
    return size > 0 ? (Text){natsMsg_GetData(message), size} : text_of("");
}

const char *broker_consumer_of_orders(Arena *arena, const char *target, bool is_urgent) {
    return arena_format(arena, "%s-%s", target, is_urgent ? "urgent" : "batch");
}

const char *broker_subject_of_orders(Arena *arena, const char *target, bool is_urgent, const char *ticket) {
    return arena_format(arena, SUBJECT_ORDERS ".%s.%s.%s", target, is_urgent ? "urgent" : "batch", ticket);
}

/* One that exists is left as it is, so that its owner may give it replicas. */
static bool add_stream(Broker *broker, const char *name, const char *subjects, jsRetentionPolicy retention,
                       Error *error) {
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = name;
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.Retention = retention;
    jsErrCode code = 0;
    natsStatus status = js_AddStream(NULL, broker->streams, &config, NULL, &code);
    if (status == NATS_NO_RESPONDERS)
        return error_set(error, "the broker has no JetStream: start nats-server with --jetstream");
    return code == JSStreamNameExistErr || broker_check(status, name, error);
}

static bool add_consumer(Broker *broker, const char *stream, const char *name, const char *subjects,
                         int deadline_seconds, Error *error) {
    jsConsumerConfig config;
    jsConsumerConfig_Init(&config);
    config.Durable = name;
    config.FilterSubject = subjects;
    config.AckPolicy = js_AckExplicit;
    config.AckWait = deadline_seconds * INT64_C(1000000000);
    config.MaxAckPending = INT32_MAX;
    config.MaxWaiting = MOST_WAITING_WORKERS;
    return broker_check(js_AddConsumer(NULL, broker->streams, stream, &config, NULL, NULL), name, error);
}

bool broker_lay_out(Broker *broker, int deadline_seconds, Error *error) {
    SCOPED_ARENA(arena);
    bool is_laid = add_stream(broker, STREAM_ORDERS, SUBJECT_ORDERS ".>", js_WorkQueuePolicy, error) &&
                   add_stream(broker, STREAM_ANSWERS, SUBJECT_ANSWERS ".>", js_WorkQueuePolicy, error) &&
                   add_stream(broker, STREAM_PARTS, SUBJECT_PARTS ".>", js_LimitsPolicy, error) &&
                   add_consumer(broker, STREAM_ANSWERS, CONSUMER_OF_ANSWERS, NULL, deadline_seconds, error);
    for (size_t i = 0; i < 2 * target_count() && is_laid; i++) {
        const char *target = target_at(i / 2)->name;
        is_laid = add_consumer(broker, STREAM_ORDERS, broker_consumer_of_orders(&arena, target, i % 2),
                               broker_subject_of_orders(&arena, target, i % 2, "*"), deadline_seconds, error);
    }
    return is_laid;
}

static void answer_presence(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                            void *context) {
    (void)subscription;
    (void)context;
    natsConnection_PublishString(connection, natsMsg_GetReply(message), KASSAY_VERSION);
    natsMsg_Destroy(message);
}

bool broker_claim(Broker *broker, int deadline_seconds, Error *error) {
    static const char *const streams[] = {STREAM_ORDERS, STREAM_ANSWERS, STREAM_PARTS};
    natsMsg *reply = NULL;
    natsStatus asked =
        natsConnection_RequestString(&reply, broker->connection, SUBJECT_SERVER, "", REQUEST_MS);
    natsMsg_Destroy(reply);
    if (asked == NATS_OK)
        return error_set(error, "another kassay server uses this broker; give each its own NATS account");
    bool is_claimed = broker_subscribe(broker, SUBJECT_SERVER, answer_presence, NULL, error) &&
                      broker_lay_out(broker, deadline_seconds, error);
    /* A new stream would count from 1 again, and late acknowledgements would hit the wrong orders. */
    for (size_t i = 0; i < COUNT_OF(streams) && is_claimed; i++)
        is_claimed = broker_check(js_PurgeStream(broker->streams, streams[i], NULL, NULL), streams[i], error);
    return is_claimed;
}

natsMsgList tap_fetch(Tap *tap, int most) {
    natsMsgList messages = {0};
    natsStatus status = broker_is_connected(tap->broker) ? NATS_OK : NATS_CONNECTION_DISCONNECTED;
    if (status == NATS_OK && tap->subscription == NULL) {
        jsSubOptions binding;
        jsSubOptions_Init(&binding);
        binding.Stream = tap->stream;
        binding.Consumer = tap->consumer;
        status = js_PullSubscribe(&tap->subscription, tap->broker->streams, NULL, tap->consumer, NULL,
                                  &binding, NULL);
        if (status == NATS_OK)
            keep_subscription(tap->broker, tap->subscription);
    }
    if (status == NATS_OK)
        status = natsSubscription_Fetch(&messages, tap->subscription, most, FETCH_MS, NULL);
    if (status != NATS_OK && status != NATS_TIMEOUT)
        nats_Sleep(RECONNECT_MS);
    return messages;
}

void tap_close(Tap *tap) {
    if (tap->subscription)
        natsSubscription_Unsubscribe(tap->subscription);
    tap->subscription = NULL;
}
