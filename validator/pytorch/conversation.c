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

static void report_lateness(LaneTrial *trial, const Side *side) {
    if (side == &trial->reference)
        findings_unsupported(trial->findings, GAP_SIZES, 0, NULL, "the reference took too long");
    else if (json_array_size(trial->cases) > 0)
        findings_error(trial->findings, "timeout", 0, "Look for a loop or a wait that never ends.",
                       "forward was still running after %.0f s", side->allowed_ms / 1e3);
    else
        findings_unsupported(trial->findings, GAP_LIMIT, 0, NULL,
                             "loading the response and its first call took over %.0f s",
                             side->allowed_ms / 1e3);
}

static void report_ending(LaneTrial *trial, const Side *side) {
    if (side == &trial->reference)
        trial_proceed(
            trial, error_set(trial->error, "the reference's worker failed: %s", side->errand.error.message));
    else if (trial->lessons->response_has_ended)
        findings_unsupported(trial->findings, GAP_LIMIT, 0, NULL,
                             "the response ended its process, by a crash or for lack of memory");
    else
        trial->must_restart = trial->lessons->response_has_ended = true;
}

static bool check_status(LaneTrial *trial, const Side *side, MessageStatus status) {
    if (status == MESSAGE_LATE)
        report_lateness(trial, side);
    else if (status == MESSAGE_FAILED)
        report_ending(trial, side);
    return status == MESSAGE_OK;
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
    double deadline_ms = deadline_of(side);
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

static void pass_on_piece(LaneTrial *trial, bool is_from_response, const Message *piece) {
    if (is_from_response) {
        trial->awaited_bytes -= (int64_t)piece->blobs[0].size;
        if (trial->awaited_bytes < 0 || piece->blobs[0].size == 0)
            return;
    }
    json_auto_t *body = json_pack("{s:s}", "ask", "piece");
    side_send(trial, is_from_response ? &trial->reference : &trial->response,
              &(Message){.body = body, .blobs = {piece->blobs[0]}});
}

static void serve_ask(LaneTrial *trial, Side *side, Text ask, const Message *message) {
    bool is_response = side == &trial->response;
    double start_ms = clock_ms();
    if (text_is(ask, "piece"))
        pass_on_piece(trial, is_response, message);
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
