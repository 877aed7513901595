#include "validator/judge/python/peer.h"

#include "base/clock.h"
#include "base/json.h"

enum {
    LONGEST_ORDER_MS = 240 * 1000 /* With all its asks. */
};

static Findings *findings_of(const Peer *peer) {
    return peer->testbed->engine.findings;
}

RunStatus peer_refuse(Peer *peer, const char *cause) {
    if (!peer->is_program) {
        error_format(&peer->testbed->engine.error, "a Python worker failed: %s", cause);
        return RUN_BROKEN;
    }
    findings_error(findings_of(peer), "forbidden_api", 0, NULL,
                   "the response tampers with kassay's messages: %s", cause);
    return RUN_STOPPED;
}

static RunStatus report_lateness(const Peer *peer) {
    Findings *findings = findings_of(peer);
    if (!peer->is_program)
        findings_unsupported(findings, GAP_SIZES, 0, NULL, "the reference took too long");
    else if (peer->has_run)
        findings_error(findings, "timeout", 0, "Look for a loop or a wait that never ends.",
                       "forward was still running after %.0f s", peer->allowed_ms / 1e3);
    else
        findings_unsupported(findings, GAP_LIMIT, 0, "Look for a loop or a wait that never ends.",
                             "loading the response, or its first call, took over %.0f s",
                             peer->allowed_ms / 1e3);
    return RUN_STOPPED;
}

static RunStatus status_of(Peer *peer, MessageStatus status, const Error *cause) {
    if (status != MESSAGE_FAILED)
        return status == MESSAGE_OK ? RUN_OK : report_lateness(peer);
    peer->has_ended = true;
    if (!peer->is_program)
        return peer_refuse(peer, cause->message);
    findings_error(findings_of(peer), "python_error", 0, "Return from forward, and look for what crashes it.",
                   "the response ended its own process");
    return RUN_STOPPED;
}

RunStatus peer_send(Peer *peer, json_t *body, Text blob) {
    Error cause;
    Message message = {.body = body, .blobs = {blob}};
    MessageStatus status = message_send(peer->socket, &message, clock_ms() + peer->allowed_ms, &cause);
    json_decref(body);
    return status_of(peer, status, &cause);
}

RunStatus peer_order(Peer *peer, Order order) {
    json_t *body = order.fields ? codec_write(order.fields, order.details) : json_object();
    json_object_set_new(body, "order", json_string(order.name));
    return peer_send(peer, body, order.blob);
}

RunStatus peer_read(Peer *peer, Arena *arena, const Field *fields, const json_t *details, void *to) {
    Error cause;
    return codec_read(arena, fields ? fields : no_fields, details, to, &cause)
               ? RUN_OK
               : peer_refuse(peer, cause.message);
}

/* A response could claim any gap, so it gets only those whose reward is no better than a failure's. */
static RunStatus adopt_failure(Peer *peer, const json_t *body) {
    Findings *findings = findings_of(peer);
    Findings claimed = {.arena = findings->arena};
    findings_add_json(&claimed, json_object_get(body, "findings"));
    const char *fault = json_get_string(body, "error", NULL);
    if (fault && peer->is_program)
        findings_unsupported(&claimed, GAP_SANDBOX, 0, NULL, "the program's worker failed: %s", fault);
    if (claimed.count != 1 || !findings_stop(&claimed))
        return peer_refuse(peer, fault ? fault : "a message that is no answer");
    Finding finding = claimed.items[0];
    finding.stage = findings->stage;
    if (peer->is_program && finding.gap != GAP_NONE && finding.gap != GAP_LIMIT && finding.gap != GAP_LIBRARY)
        finding.gap = GAP_SANDBOX;
    findings_add(findings, finding);
    return RUN_STOPPED;
}

static RunStatus serve_ask(Peer *peer, const Ask *asks, const Message *message) {
    Text name = json_get_text(message->body, "ask");
    for (const Ask *ask = asks; ask && ask->name; ask++)
        if (text_is(name, ask->name))
            return ask->serve(peer->context, json_object_get(message->body, "details"), message->blobs[0]);
    return peer_refuse(peer, "an ask that is not legal here");
}

static RunStatus take_answer(Peer *peer, const Message *message, Reply *reply) {
    const json_t *answer = json_object_get(message->body, "answer");
    if (answer == NULL)
        return adopt_failure(peer, message->body);
    reply->blob = arena_text(reply->arena, message->blobs[0]);
    return peer_read(peer, reply->arena, reply->fields, answer, reply->answer);
}

RunStatus peer_await(Peer *peer, Reply *reply) {
    double start_ms = clock_ms(), serving_ms = 0;
    for (;;) {
        SCOPED_ARENA(arena);
        Message message = {0};
        Error cause;
        double deadline_ms = start_ms + fmin(peer->allowed_ms + serving_ms, LONGEST_ORDER_MS);
        MessageStatus received = clock_ms() > deadline_ms
                                     ? MESSAGE_LATE
                                     : message_receive(peer->socket, &arena, &message, deadline_ms, &cause);
        json_auto_t *body = message.body;
        RunStatus status = status_of(peer, received, &cause);
        double received_ms = clock_ms();
        if (status == RUN_OK && json_object_get(body, "ask") == NULL) {
            peer->own_ms = received_ms - start_ms - serving_ms;
            return take_answer(peer, &message, reply);
        }
        status = status == RUN_OK ? serve_ask(peer, reply->asks, &message) : status;
        if (status != RUN_OK)
            return status;
        serving_ms += clock_ms() - received_ms;
    }
}

RunStatus peer_ask(Peer *peer, Order order, Reply reply) {
    RunStatus status = peer_order(peer, order);
    return status == RUN_OK ? peer_await(peer, &reply) : status;
}

RunStatus peer_send_harness(Peer *peer) {
    SCOPED_ARENA(arena);
    Order order = {"load_harness", .blob = peer->testbed->harness};
    return peer->testbed->is_gpu ? peer_ask(peer, order, (Reply){.arena = &arena}) : RUN_OK;
}
