/* Orders and answers, with the asks between them. Nothing that a Python worker says is taken on trust. */
#include "validator/pytorch/trial.h"

#include "base/clock.h"
#include "base/json.h"

enum {
    LONGEST_ORDER_MS = 600 * 1000 /* With all its asks. */
};

bool trial_is_over(const LaneTrial *trial) {
    return trial->is_broken || trial->must_restart || findings_stop(trial->findings);
}

bool trial_proceed(LaneTrial *trial, bool succeeded) {
    trial->is_broken |= !succeeded;
    return succeeded;
}

static double deadline_of(const Side *side) {
    return side->sent_at_ms + fmin(side->allowed_ms + side->serving_ms, LONGEST_ORDER_MS);
}

static bool check_status(LaneTrial *trial, const Side *side, MessageStatus status) {
    bool is_late = status == MESSAGE_LATE;
    if (status == MESSAGE_OK)
        return true;
    if (side == &trial->reference)
        findings_unsupported(trial->findings, GAP_SIZES, 0, NULL, "the reference %s",
                             is_late ? "took too long" : "ended its process, perhaps for lack of memory");
    else if (is_late && json_array_size(trial->cases) > 0)
        findings_error(trial->findings, "timeout", 0, "Look for a loop or a wait that never ends.",
                       "forward was still running after %.0f s", side->allowed_ms / 1e3);
    else
        findings_unsupported(trial->findings, GAP_LIMIT, 0, NULL, "the response %s",
                             is_late ? "took too long to load and to make its first call"
                                     : "ended its process, by a crash or for lack of memory");
    return false;
}

bool side_send(LaneTrial *trial, Side *side, const Message *message) {
    if (trial_is_over(trial))
        return false;
    double deadline_ms = clock_ms() + side->allowed_ms;
    return check_status(trial, side,
                        message_send(side->errand.worker.socket, message, deadline_ms, &side->errand.error));
}

bool side_receive(LaneTrial *trial, Side *side, Arena *arena, Message *message) {
    *message = (Message){0};
    if (trial_is_over(trial))
        return false;
    /* An answer that waited while the other side worked is not late. */
    double deadline_ms = side == &trial->reference ? clock_ms() + side->allowed_ms : deadline_of(side);
    MessageStatus status =
        clock_ms() > deadline_ms
            ? MESSAGE_LATE
            : message_receive(side->errand.worker.socket, arena, message, deadline_ms, &side->errand.error);
    return check_status(trial, side, status);
}

void side_order(LaneTrial *trial, Side *side, const char *order, json_t *details) {
    json_auto_t *body = details ? details : json_object();
    json_object_set_new(body, "order", json_string(order));
    side->serving_ms = 0;
    side->call_count = 0;
    side->sent_at_ms = clock_ms();
    side_send(trial, side, &(Message){.body = body});
}

static void serve_ask(LaneTrial *trial, Side *side, Text ask, const Message *message) {
    bool is_response = side == &trial->response;
    double start_ms = clock_ms();
    if (text_is(ask, "piece"))
        side_send(trial, is_response ? &trial->reference : &trial->response, message);
    else if (is_response && text_is(ask, "build"))
        serve_build(trial, message);
    else if (is_response && text_is(ask, "kernel"))
        serve_kernel(trial, message);
    else if (is_response && text_is(ask, "call"))
        serve_call(trial, message);
    side->serving_ms += clock_ms() - start_ms;
}

/* A response could claim any gap, so it gets only those whose reward is no better than a failure's. */
static void adopt_findings(LaneTrial *trial, const Side *side, const json_t *answer) {
    Findings claimed = {.arena = trial->arena};
    findings_add_json(&claimed, json_object_get(answer, "findings"));
    for (size_t i = 0; i < claimed.count; i++) {
        Finding finding = claimed.items[i];
        finding.stage = trial->findings->stage;
        if (side == &trial->response && finding.gap != GAP_NONE && finding.gap != GAP_LIMIT)
            finding.gap = GAP_PYTHON;
        findings_add(trial->findings, finding);
    }
    const char *fault = json_get_string(answer, "error", NULL);
    if (fault)
        trial_proceed(trial, error_set(trial->error, "in Python: %s", fault));
}

json_t *side_answer(LaneTrial *trial, Side *side) {
    for (;;) {
        SCOPED_ARENA(arena);
        Message message;
        if (!side_receive(trial, side, &arena, &message))
            return NULL;
        json_auto_t *body = message.body;
        Text ask = json_get_text(body, "ask");
        if (ask.size > 0) {
            serve_ask(trial, side, ask, &message);
            continue;
        }
        side->elapsed_ms = clock_ms() - side->sent_at_ms;
        adopt_findings(trial, side, body);
        return trial_is_over(trial) ? NULL : json_incref(body);
    }
}

json_t *side_ask(LaneTrial *trial, Side *side, const char *order, json_t *details) {
    side_order(trial, side, order, details);
    return side_answer(trial, side);
}
