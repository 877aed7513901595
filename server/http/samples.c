#include "server/http/samples.h"

#include "base/json.h"
#include "server/records/lenient_json.h"

enum {
    MOST_SAMPLES = 16384,
    MOST_WEIGHT = 2 * JSON_MOST_VALUES,
    PROMPT_TAIL_BYTES = 64
};

static Text text_of_value(const json_t *value) {
    return json_is_string(value) ? (Text){json_string_value(value), json_string_length(value)} : text_of("");
}

/* A label is a task's name, the source of a PyTorch problem, or fields of a record as an object or as JSON
 * text. */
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
    else if (text_find(text, 0, "\n") < text.size)
        json_object_set(record, "reference", label);
    else if (text.size > 0)
        json_object_set_new(record, "task", json_from_text(text));
    else if (label && !json_is_null(label) && !json_is_string(label))
        return error_set(error,
                         "a label is a task's name, a PyTorch problem, or an object with fields of a record");
    return true;
}

/* The offset past the prompt in a query whose tokeniser respelled or cut its start, or 0. A prompt with
 * examples may hold its own tail several times, and the response begins after the last of those. */
static size_t find_prompt_end(Text query, Text prompt) {
    SCOPED_ARENA(arena);
    size_t tail_start = prompt.size > PROMPT_TAIL_BYTES ? prompt.size - PROMPT_TAIL_BYTES : 0;
    const char *tail = arena_string(&arena, text_slice(prompt, tail_start, prompt.size));
    size_t end = 0;
    size_t in_prompt = text_find(prompt, 0, tail), in_query = text_find(query, 0, tail);
    while (in_prompt < prompt.size && in_query < query.size) {
        end = in_query + text_of(tail).size;
        in_prompt = text_find(prompt, in_prompt + 1, tail);
        in_query = text_find(query, in_query + 1, tail);
    }
    return end;
}

/* The whole query is never judged: an example in the prompt would then earn the reward. */
static bool split_query(Text query, Text prompt, Text *response, Error *error) {
    bool is_verbatim = text_equals(text_slice(query, 0, prompt.size), prompt);
    size_t start = is_verbatim ? prompt.size : find_prompt_end(query, text_trim(prompt));
    if (start == 0 && text_trim(prompt).size > 0)
        return error_set(error, "the query does not hold its prompt, so its response cannot be told apart");
    *response = text_slice(query, start, query.size);
    return true;
}

static bool add_sample(Request *request, const Shaping *shaping, json_t *record, json_t *label,
                       Samples *samples, Error *error) {
    Entry *entry = &samples->entries[samples->count++];
    if (json_get_text(record, "response").size + json_get_text(record, "prompt").size > RECORD_MOST_BYTES)
        return error_set(error, "the record is larger than the limit of %d bytes", RECORD_MOST_BYTES);
    if (!apply_label(record, label, error))
        return false;
    const char *step = request_parameter(request, "step");
    if (step && json_object_get(record, "step") == NULL)
        json_object_set_new(record, "step", json_from_string(step));
    if (!shape_records(shaping, record, false, entry) || !service_admit(request->service, entry)) {
        *error = entry->problem;
        return false;
    }
    samples->weight += lenient_json_weight(entry->records[0].fields);
    return samples->weight <= MOST_WEIGHT ||
           error_set(error, "the samples together have more than the limit of values; send fewer at a time");
}

static json_t *record_of_query(const json_t *query, const json_t *prompt, Error *error) {
    Text response = {0};
    if (!json_is_string(query) || !json_is_string(prompt)) {
        error_format(error, "the query and its prompt must be strings");
        return NULL;
    }
    if (!split_query(text_of_value(query), text_of_value(prompt), &response, error))
        return NULL;
    /* A missing prompt leaves room for that of a label. */
    json_t *record = json_pack("{so}", "response", json_from_text(response));
    if (json_string_length(prompt) > 0)
        json_object_set_new(record, "prompt", json_from_text(text_of_value(prompt)));
    return record;
}

static bool read_lists(Request *request, const Shaping *shaping, const json_t *body, Samples *samples,
                       Error *error) {
    const json_t *queries = json_object_get(body, "query");
    const json_t *prompts = json_object_get(body, "prompts"), *labels = json_object_get(body, "labels");
    size_t count = json_array_size(queries);
    if (!json_is_array(queries) || count > MOST_SAMPLES)
        return error_set(error, "\"query\" must be a list of at most %d strings", MOST_SAMPLES);
    if (labels && !json_is_null(labels) && json_array_size(labels) != count)
        return error_set(error, "\"labels\" must be a list as long as \"query\"");
    if (json_array_size(prompts) != count)
        return error_set(error, "\"prompts\" must be a list as long as \"query\", or an example in a prompt "
                                "could earn the reward; give \"\" where the query is a bare response");
    samples->entries = ARENA_ARRAY(&request->arena, Entry, count + 1);
    for (size_t i = 0; i < count; i++) {
        json_auto_t *record = record_of_query(json_array_get(queries, i), json_array_get(prompts, i), error);
        if (!record || !add_sample(request, shaping, record, json_array_get(labels, i), samples, error))
            return error_prefix(error, "query %zu", i);
    }
    return true;
}

bool samples_read(Request *request, const Shaping *shaping, json_t *body, Samples *samples, Error *error) {
    samples->is_list = json_object_get(body, "query") != NULL;
    if (samples->is_list)
        return read_lists(request, shaping, body, samples, error);
    samples->entries = ARENA_NEW(&request->arena, Entry);
    return add_sample(request, shaping, body, json_object_get(body, "label"), samples, error);
}

void samples_free(Samples *samples) {
    for (size_t i = 0; i < samples->count; i++)
        entry_free(&samples->entries[i]);
}

const Record *samples_record(const Samples *samples, size_t index) {
    const Entry *entry = &samples->entries[index];
    return &entry->records[entry->record_count - 1];
}

void samples_renumber(Samples *samples, int64_t last_number) {
    for (size_t i = samples->count; i-- > 0;)
        for (size_t j = samples->entries[i].record_count; j-- > 0;)
            samples->entries[i].records[j].number = last_number--;
}
