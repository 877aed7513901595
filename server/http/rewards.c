/* POST /v1/reward: reads the samples, stores them, waits for their results, and turns those into numbers.
 *
 * Each sample is stored once, equal ones too: the validator shares their work. A retry is known by its
 * Idempotency-Key or, since OpenRLHF and slime send none, by being equal to a request that got no answer. */
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/http/idempotency.h"
#include "server/http/routes.h"
#include "server/http/samples.h"
#include "server/http/trainers.h"
#include "server/log.h"
#include "server/records/lenient_json.h"
#include "server/store/query.h"

enum {
    DEFAULT_WAIT_SECONDS = 3600
};

typedef enum {
    ON_NULL_AUTO, /* A wrong set-up is refused, and any other null is 0. */
    ON_NULL_ERROR,
    ON_NULL_REPLACE,
} OnNull;

/* What is kept of a sample's result. */
typedef struct {
    Sha256 group;
    SampleOutcome outcome;
    const char *id;
    double reward;     /* NaN for none. */
    const char *cause; /* Why there is none. */
    const char *setup_fault;
} Grade;

typedef struct {
    Request *request;
    Shaping shaping;
    double deadline_ms;
    OnNull on_null;
    double null_reward; /* NaN leaves it null. */
    Idempotency idempotency;
    Samples samples;
    Grade *grades;
} Rewarding;

static bool read_on_null(Rewarding *rewarding, Error *error) {
    const char *choice = request_parameter(rewarding->request, "on_null");
    if (choice == NULL || text_is(text_of(choice), "auto"))
        return true;
    rewarding->on_null = text_is(text_of(choice), "error") ? ON_NULL_ERROR : ON_NULL_REPLACE;
    rewarding->null_reward = NAN;
    if (rewarding->on_null == ON_NULL_ERROR || text_is(text_of(choice), "null"))
        return true;
    char *end;
    rewarding->null_reward = strtod(choice, &end);
    return (end != choice && *end == '\0' && isfinite(rewarding->null_reward)) ||
           error_set(error, "on_null: \"%.40s\" is not auto, error, null or a number", choice);
}

/* The text is freed before the samples are copied out of its values. */
static json_t *parse_body(Request *request, Sha256 *hash, Error *error) {
    SCOPED_ARENA(arena);
    Text text;
    if (!body_text(&request->body, REWARD_MOST_BYTES, &arena, &text, error))
        return NULL;
    *hash = sha256_of(text);
    return lenient_json_parse(text, NULL, error);
}

static Reply read_request(Rewarding *rewarding) {
    Request *request = rewarding->request;
    Error error;
    if (!request_shaping(request, &rewarding->shaping, &error) || !read_on_null(rewarding, &error) ||
        !request_deadline(request, DEFAULT_WAIT_SECONDS, &rewarding->deadline_ms, &error))
        return reply_bad_parameter(&error);
    Sha256 hash;
    json_auto_t *body = parse_body(request, &hash, &error);
    if (body == NULL || !samples_read(request, &rewarding->shaping, body, &rewarding->samples, &error))
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "%s", error.message);
    rewarding->idempotency = (Idempotency){request_header(request, "Idempotency-Key"),
                                           idempotency_fingerprint(request, "reward", hash)};
    return (Reply){0};
}

/* Finds the samples of an earlier attempt, or else stores them. */
static Reply place_samples(Rewarding *rewarding) {
    Request *request = rewarding->request;
    Store *store = request->service->store;
    const Idempotency *idempotency = &rewarding->idempotency;
    Id last;
    Error error;
    Reply refusal = idempotency_recall(request, idempotency, &last);
    if (refusal.response)
        return refusal;
    if (idempotency->key == NULL && !store_take_unanswered(store, &idempotency->fingerprint, &last, &error))
        return reply_fault(request, &error);
    if (last.text[0]) {
        int64_t last_number;
        if (!store_find(store, last.text, &last_number, &error))
            return reply_fault(request, &error);
        samples_renumber(&rewarding->samples, last_number);
        return (Reply){0};
    }
    if ((refusal = trainer_await_room(request, rewarding->deadline_ms)).response)
        return refusal;
    Placement placement = {.is_urgent = true, .idempotency = *idempotency};
    Samples *samples = &rewarding->samples;
    if (samples->count > 0 &&
        !queue_add(request->service->queue, samples->entries, samples->count, &placement, &error))
        return reply_fault(request, &error);
    return (Reply){0};
}

static bool needs_python(const json_t *result) {
    return text_is(json_get_text(result, "unverified_reason"), "needs_python");
}

static SampleOutcome outcome_of(const json_t *result, const json_t *verdict) {
    if (!text_is(json_get_text(result, "status"), "done"))
        return SAMPLE_FAULT;
    if (json_get_bool(verdict, "correct", false))
        return SAMPLE_CORRECT;
    /* A response in Python to a CUDA task must not cost the other samples their rewards. */
    if (needs_python(result))
        return SAMPLE_SHOWS_NOTHING;
    if (!json_is_number(json_object_get(verdict, "reward")))
        return SAMPLE_UNJUDGED;
    return json_get_string(result, "engine", NULL) ? SAMPLE_RAN : SAMPLE_SHOWS_NOTHING;
}

static bool grade_sample(Rewarding *rewarding, size_t index, Error *error) {
    Request *request = rewarding->request;
    const Record *record = samples_record(&rewarding->samples, index);
    json_auto_t *result = store_part_json(request->service->store, record->number, PART_RESULT, error);
    if (result == NULL)
        return false;
    Grade *grade = &rewarding->grades[index];
    grade->id = arena_string(&request->arena, json_get_text(result, "id"));
    grade->outcome = outcome_of(result, trainer_verdict(result));
    /* The server should say that it lacks PyTorch, whatever the policy gives. */
    grade->reward = needs_python(result) ? NAN : json_get_double(trainer_verdict(result), "reward", NAN);
    grade->setup_fault = trainer_setup_fault(request, record->fields, result);
    if (isnan(grade->reward))
        grade->cause =
            arena_format(&request->arena, "%s: %s", json_get_string(result, "unverified_reason", "error"),
                         trainer_no_reward_cause(result));
    return true;
}

static Reply refuse_unfinished(const Request *request) {
    if (queue_load(request->service->queue).is_stopping)
        return refuse_if_busy(request);
    return reply_problem(MHD_HTTP_GATEWAY_TIMEOUT, "not_done",
                         "the samples are not done yet; the work goes on, and a retry joins it");
}

static Reply grade_samples(Rewarding *rewarding) {
    Request *request = rewarding->request;
    Groups *groups = queue_groups(request->service->queue);
    size_t count = rewarding->samples.count;
    Grade *grades = rewarding->grades = ARENA_ARRAY(&request->arena, Grade, count + 1);
    int64_t *numbers = ARENA_ARRAY(&request->arena, int64_t, count + 1);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = samples_record(&rewarding->samples, i)->number;
        grades[i].group = group_key(samples_record(&rewarding->samples, i)->fields);
        groups_begin(groups, &grades[i].group);
    }
    Reply refusal = {0};
    Error error;
    if (!store_flush(request->service->store, &error))
        refusal = reply_fault(request, &error);
    else if (!trainer_await_results(request, numbers, count, rewarding->deadline_ms))
        refusal = refuse_unfinished(request);
    for (size_t i = 0; i < count; i++) {
        if (refusal.response == NULL && !grade_sample(rewarding, i, &error))
            refusal = reply_fault(request, &error);
        groups_end(groups, &grades[i].group, grades[i].outcome);
    }
    return refusal;
}

static Reply refuse_nulls(const Rewarding *rewarding) {
    for (size_t i = 0; rewarding->on_null != ON_NULL_REPLACE && i < rewarding->samples.count; i++) {
        const Grade *grade = &rewarding->grades[i];
        const char *cause = grade->setup_fault;
        if (cause == NULL && rewarding->on_null == ON_NULL_ERROR)
            cause = grade->cause;
        if (cause == NULL)
            continue;
        /* OpenRLHF and slime show only the status. */
        log_message(LOG_LEVEL_ERROR, "no_reward", cause);
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "no_reward", "sample %zu (%s) has no reward: %s",
                             i, grade->id, cause);
    }
    return (Reply){0};
}

/* Why the sample gets the number that stands for null, or NULL when it keeps its own reward. */
static const char *why_replaced(const Rewarding *rewarding, const Grade *grade) {
    if (grade->setup_fault || grade->cause)
        return grade->setup_fault ? grade->setup_fault : grade->cause;
    Groups *groups = queue_groups(rewarding->request->service->queue);
    if (rewarding->on_null != ON_NULL_ERROR &&
        groups_is_broken(groups, &grade->group, rewarding->deadline_ms))
        return "other samples show that its problem cannot be judged";
    return NULL;
}

static Reply reply_rewards(const Rewarding *rewarding) {
    json_t *rewards = json_array(), *scores = json_array(), *ids = json_array(), *unjudged = json_array();
    for (const Grade *grade = rewarding->grades; grade < rewarding->grades + rewarding->samples.count;
         grade++) {
        const char *why = why_replaced(rewarding, grade);
        if (grade->cause)
            log_event(LOG_LEVEL_WARNING, "sample_unjudged",
                      json_pack("{ss so}", "id", grade->id, "message", json_from_string(why)));
        double is_correct = grade->outcome == SAMPLE_CORRECT;
        json_array_append_new(rewards, json_from_double(why ? rewarding->null_reward : grade->reward));
        json_array_append_new(scores, json_from_double(why ? rewarding->null_reward : is_correct));
        json_array_append_new(ids, json_string(grade->id));
        json_array_append_new(unjudged, json_from_string(why));
    }
    json_auto_t *lists =
        json_pack("{so so so so}", "rewards", rewards, "scores", scores, "ids", ids, "unjudged", unjudged);
    return reply_json(MHD_HTTP_OK,
                      json_incref(rewarding->samples.is_list ? lists : json_array_get(rewards, 0)));
}

/* The samples of a request that will come again without a key wait for it. */
static void leave_for_retry(const Rewarding *rewarding) {
    const Samples *samples = &rewarding->samples;
    Error error;
    if (rewarding->idempotency.key == NULL && samples->count > 0 &&
        !store_leave_unanswered(rewarding->request->service->store, &rewarding->idempotency.fingerprint,
                                samples_record(samples, samples->count - 1)->number, &error))
        log_message(LOG_LEVEL_ERROR, "request_failed", error.message);
}

static Reply reward(Rewarding *rewarding) {
    Request *request = rewarding->request;
    Reply reply = read_request(rewarding);
    if (reply.response)
        return reply;
    claims_take(request->claims, rewarding->idempotency.key);
    reply = place_samples(rewarding);
    claims_release(request->claims, rewarding->idempotency.key);
    if (reply.response)
        return reply;
    reply = grade_samples(rewarding);
    if (reply.response == NULL)
        reply = refuse_nulls(rewarding);
    if (reply.response == NULL)
        reply = reply_rewards(rewarding);
    if (reply.status >= MHD_HTTP_INTERNAL_SERVER_ERROR || request_is_abandoned(request))
        leave_for_retry(rewarding);
    return reply;
}

Reply post_reward(Request *request) {
    Rewarding rewarding = {.request = request};
    Reply reply = reward(&rewarding);
    samples_free(&rewarding.samples);
    shaping_free(&rewarding.shaping);
    return reply;
}
