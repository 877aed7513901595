/* POST /v1/reward, in the shapes that OpenRLHF and slime send. Each sample becomes a record like any other.
 */
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "server/http/routes.h"
#include "server/records/lenient_json.h"
#include "server/store/query.h"

enum {
    DEFAULT_WAIT_SECONDS = 600,
    MOST_SAMPLES = 16384,
    PROMPT_TAIL_BYTES = 64
};

typedef struct {
    Request *request;
    Shaping shaping;
    double deadline_ms;
    bool refuses_null;
    double null_reward; /* NaN leaves it null. */
    bool is_list;
    Entry *entries;
    size_t count;
} Rewarding;

static Text text_of_value(const json_t *value) {
    return json_is_string(value) ? (Text){json_string_value(value), json_string_length(value)} : text_of("");
}

static bool read_on_null(Rewarding *rewarding, Error *error) {
    const char *choice = request_parameter(rewarding->request, "on_null");
    rewarding->null_reward = NAN;
    rewarding->refuses_null = text_is(text_of(choice), "error");
    if (choice == NULL || rewarding->refuses_null || text_is(text_of(choice), "null"))
        return true;
    char *end;
    rewarding->null_reward = strtod(choice, &end);
    return (end != choice && *end == '\0' && isfinite(rewarding->null_reward)) ||
           error_set(error, "on_null: \"%.40s\" is not null, error or a number", choice);
}

/* A label is a task's name, or fields of a record as an object or as JSON text. */
static bool apply_label(json_t *record, json_t *label, Error *error) {
    Text text = text_trim(text_of_value(label));
    json_auto_t *fields = json_incref(label);
    if (text_starts_with(text, "{")) {
        json_decref(fields);
        if ((fields = lenient_json_parse(text, NULL, error)) == NULL)
            return error_prefix(error, "the label");
    }
    if (json_is_object(fields))
        json_object_update_missing(record, fields);
    else if (text.size > 0)
        json_object_set_new(record, "task", lenient_json_string(text));
    else if (label && !json_is_null(label) && !json_is_string(label))
        return error_set(error, "a label is a task's name, or an object with fields of a record");
    return true;
}

/* A tokeniser may respell the start of a prompt, so its end is looked for too. The whole query is never
 * judged: an example in the prompt would then earn the reward. */
static bool split_query(Text query, Text prompt, Text *response, Error *error) {
    size_t start = prompt.size;
    if (!text_equals(text_slice(query, 0, prompt.size), prompt)) {
        SCOPED_ARENA(arena);
        const char *whole = arena_string(&arena, text_trim(prompt));
        Text sought = text_of(whole);
        if (text_find(query, 0, whole) == query.size && sought.size > PROMPT_TAIL_BYTES)
            sought = text_slice(sought, sought.size - PROMPT_TAIL_BYTES, sought.size);
        size_t found = text_find(query, 0, sought.data);
        if (found == query.size)
            return error_set(error,
                             "the query does not hold its prompt, so its response cannot be told apart");
        start = found + sought.size;
    }
    *response = text_slice(query, start, query.size);
    return true;
}

static bool add_sample(Rewarding *rewarding, json_t *record, json_t *label, Error *error) {
    Entry *entry = &rewarding->entries[rewarding->count++];
    if (json_get_text(record, "response").size + json_get_text(record, "prompt").size > RECORD_MOST_BYTES)
        return error_set(error, "the record is larger than the limit of %d bytes", RECORD_MOST_BYTES);
    if (!apply_label(record, label, error))
        return false;
    if (shape_records(&rewarding->shaping, record, false, entry) &&
        service_admit(rewarding->request->service, entry))
        return true;
    *error = entry->problem;
    return false;
}

static bool read_lists(Rewarding *rewarding, const json_t *body, Error *error) {
    const json_t *queries = json_object_get(body, "query");
    const json_t *prompts = json_object_get(body, "prompts"), *labels = json_object_get(body, "labels");
    size_t count = json_array_size(queries);
    if (!json_is_array(queries) || count > MOST_SAMPLES)
        return error_set(error, "\"query\" must be a list of at most %d strings", MOST_SAMPLES);
    if ((prompts && !json_is_null(prompts) && json_array_size(prompts) != count) ||
        (labels && !json_is_null(labels) && json_array_size(labels) != count))
        return error_set(error, "\"prompts\" and \"labels\" must be lists as long as \"query\"");
    rewarding->entries = ARENA_ARRAY(&rewarding->request->arena, Entry, count + 1);
    for (size_t i = 0; i < count; i++) {
        const json_t *query = json_array_get(queries, i);
        Text prompt = text_of_value(json_array_get(prompts, i)), response;
        if (!json_is_string(query))
            return error_set(error, "query %zu is not a string", i);
        if (!split_query(text_of_value(query), prompt, &response, error))
            return error_prefix(error, "query %zu", i);
        json_auto_t *record = json_pack("{so so}", "prompt", lenient_json_string(prompt), "response",
                                        lenient_json_string(response));
        if (!add_sample(rewarding, record, json_array_get(labels, i), error))
            return error_prefix(error, "query %zu", i);
    }
    return true;
}

static bool read_samples(Rewarding *rewarding, Error *error) {
    SCOPED_ARENA(arena);
    Text text;
    if (!body_text(&rewarding->request->body, REWARD_MOST_BYTES, &arena, &text, error))
        return false;
    json_auto_t *body = lenient_json_parse(text, NULL, error);
    if (body == NULL)
        return false;
    rewarding->is_list = json_object_get(body, "query") != NULL;
    if (rewarding->is_list)
        return read_lists(rewarding, body, error);
    rewarding->entries = ARENA_NEW(&rewarding->request->arena, Entry);
    return add_sample(rewarding, body, json_object_get(body, "label"), error);
}

/* Appends the sample's figures to the lists in `answer`, and gives a refusal or no reply. */
static Reply await_reward(const Rewarding *rewarding, size_t index, json_t *answer) {
    Service *service = rewarding->request->service;
    const Entry *entry = &rewarding->entries[index];
    int64_t number = entry->records[entry->record_count - 1].number;
    if (!queue_wait(service->queue, number, rewarding->deadline_ms)) {
        if (queue_load(service->queue).is_stopping)
            return refuse_if_busy(rewarding->request);
        return reply_problem(MHD_HTTP_GATEWAY_TIMEOUT, "not_done",
                             "sample %zu is not done yet; the work goes on, and a retry joins it", index);
    }
    Error error;
    json_auto_t *result = store_part_json(service->store, number, PART_RESULT, &error);
    if (result == NULL)
        return reply_fault(rewarding->request, &error);
    double reward = json_get_double(result, "reward", rewarding->null_reward);
    if (isnan(reward) && rewarding->refuses_null)
        return reply_problem(
            MHD_HTTP_UNPROCESSABLE_CONTENT, "no_reward", "sample %zu (%s) has no reward: %s", index,
            json_get_string(result, "id", ""),
            json_get_string(result, "unverified_reason", json_get_string(result, "error", "no verdict")));
    double score =
        json_is_number(json_object_get(result, "reward")) ? json_get_bool(result, "correct", false) : reward;
    json_array_append_new(json_object_get(answer, "rewards"), json_from_double(reward));
    json_array_append_new(json_object_get(answer, "scores"), json_from_double(score));
    json_array_append(json_object_get(answer, "ids"), json_object_get(result, "id"));
    return (Reply){0};
}

static Reply reward(Rewarding *rewarding) {
    Request *request = rewarding->request;
    Error error;
    if (!request_shaping(request, &rewarding->shaping, &error) || !read_on_null(rewarding, &error) ||
        !request_deadline(request, DEFAULT_WAIT_SECONDS, &rewarding->deadline_ms, &error))
        return reply_bad_parameter(&error);
    Reply refusal = refuse_if_busy(request);
    if (refusal.response)
        return refusal;
    if (!read_samples(rewarding, &error))
        return reply_problem(MHD_HTTP_UNPROCESSABLE_CONTENT, "invalid_record", "%s", error.message);
    Placement placement = {.is_urgent = true, .may_share = true};
    if (!queue_add(request->service->queue, rewarding->entries, rewarding->count, &placement, &error) ||
        !store_flush(request->service->store, &error))
        return reply_fault(request, &error);
    json_auto_t *answer = json_pack("{s[] s[] s[]}", "rewards", "scores", "ids");
    for (size_t i = 0; i < rewarding->count; i++)
        if ((refusal = await_reward(rewarding, i, answer)).response)
            return refusal;
    return reply_json(
        MHD_HTTP_OK,
        json_incref(rewarding->is_list ? answer : json_array_get(json_object_get(answer, "rewards"), 0)));
}

Reply post_reward(Request *request) {
    Rewarding rewarding = {.request = request};
    Reply reply = reward(&rewarding);
    for (size_t i = 0; i < rewarding.count; i++)
        entry_free(&rewarding.entries[i]);
    shaping_free(&rewarding.shaping);
    return reply;
}
