#include "server/records/chat.h"

#include <strings.h>

#include "base/json.h"

typedef enum {
    ROLE_OTHER,
    ROLE_SYSTEM,
    ROLE_USER,
    ROLE_ASSISTANT,
} Role;

static const struct {
    const char *name;
    Role role;
} roles[] = {
    {"system", ROLE_SYSTEM},   {"developer", ROLE_SYSTEM},    {"user", ROLE_USER},
    {"human", ROLE_USER},      {"assistant", ROLE_ASSISTANT}, {"gpt", ROLE_ASSISTANT},
    {"model", ROLE_ASSISTANT},
};

static json_t *either_member(const json_t *object, const char *key, const char *other_key) {
    json_t *value = json_object_get(object, key);
    return value && !json_is_null(value) ? value : json_object_get(object, other_key);
}

static Role role_of(const json_t *message) {
    const char *name = json_string_value(either_member(message, "role", "from"));
    for (size_t i = 0; name && i < COUNT_OF(roles); i++)
        if (strcasecmp(name, roles[i].name) == 0)
            return roles[i].role;
    return ROLE_OTHER;
}

/* The content is a string, or a list of parts. */
static void append_content(Buffer *text, const json_t *message) {
    const json_t *content = either_member(message, "content", "value");
    if (json_is_string(content))
        buffer_append(text, (Text){json_string_value(content), json_string_length(content)});
    for (size_t i = 0; i < json_array_size(content); i++)
        buffer_append(text, json_get_text(json_array_get(content, i), "text"));
}

static void set_text(json_t *fields, const char *name, const Buffer *text) {
    json_object_set_new(fields, name, json_from_text(buffer_text(text)));
}

/* Takes `fields`. */
static void add_record(Entry *entry, json_t *fields, bool mends_previous) {
    *ARENA_PUSH(&entry->arena, entry->records, entry->record_count) =
        (Record){.fields = fields, .mends_previous = mends_previous};
}

static json_t *with_answer(json_t *fields, const json_t *message) {
    json_t *record = json_copy(fields);
    SCOPED_BUFFER(response);
    append_content(&response, message);
    buffer_append(&response, response.size ? text_of("") : json_get_text(message, "text"));
    set_text(record, "response", &response);
    json_t *reasoning = either_member(message, "reasoning_content", "reasoning");
    if (json_is_string(reasoning))
        json_object_set(record, "reasoning", reasoning);
    return record;
}

/* Sets `system` and `prompt` from the messages before the first answer, and gives that answer's index. */
static size_t read_opening(json_t *fields, const json_t *messages) {
    SCOPED_BUFFER(system);
    SCOPED_BUFFER(prompt);
    size_t index = 0;
    for (; index < json_array_size(messages); index++) {
        const json_t *message = json_array_get(messages, index);
        Role role = role_of(message);
        if (role == ROLE_ASSISTANT && prompt.size > 0)
            break;
        if (role == ROLE_SYSTEM || role == ROLE_USER) {
            Buffer *text = role == ROLE_SYSTEM ? &system : &prompt;
            buffer_append_string(text, text->size ? "\n\n" : "");
            append_content(text, message);
        }
    }
    if (system.size > 0)
        set_text(fields, "system", &system);
    if (prompt.size > 0 && json_object_get(fields, "prompt") == NULL)
        set_text(fields, "prompt", &prompt);
    return prompt.size > 0 ? index : 0;
}

/* The last record keeps the id, so that it is the one which a caller's scripts and links find. */
static void number_earlier_records(Entry *entry) {
    const char *id = record_name(&entry->arena, json_object_get(entry->records[0].fields, "id"));
    for (size_t i = 0; id && i + 1 < entry->record_count; i++)
        json_object_set_new(entry->records[i].fields, "id",
                            json_from_string(arena_format(&entry->arena, "%s#%zu", id, i)));
}

static bool unfold_turns(json_t *fields, const json_t *messages, Entry *entry, Error *error) {
    SCOPED_BUFFER(follow_up);
    for (size_t i = read_opening(fields, messages); i < json_array_size(messages); i++) {
        const json_t *message = json_array_get(messages, i);
        if (role_of(message) != ROLE_ASSISTANT) {
            buffer_append_string(&follow_up, follow_up.size ? "\n\n" : "");
            append_content(&follow_up, message);
            continue;
        }
        json_auto_t *record = with_answer(fields, message);
        if (json_get_text(record, "response").size == 0 && i + 1 < json_array_size(messages))
            continue; /* It only called a tool. */
        if (entry->record_count == RECORD_MOST_TURNS)
            return error_set(error, "the chat has more than the limit of %d answers", RECORD_MOST_TURNS);
        if (entry->record_count > 0)
            json_object_del(record, "repair_of");
        if (entry->record_count > 0 && follow_up.size > 0)
            set_text(record, "follow_up", &follow_up);
        buffer_truncate(&follow_up, 0);
        add_record(entry, json_incref(record), entry->record_count > 0);
    }
    if (entry->record_count == 0)
        return error_set(error, "no \"response\": the messages have no turn of the assistant");
    number_earlier_records(entry);
    return true;
}

/* A line of OpenAI's or Anthropic's batch output, or a completion as their APIs return it. */
static json_t *find_reply(json_t *fields) {
    json_t *response = json_object_get(fields, "response");
    json_t *body = json_object_get(response, "body");
    if (json_is_object(response))
        return body ? body : response;
    if (response == NULL && json_is_array(json_object_get(fields, "choices")))
        return fields;
    return response ? NULL : json_object_get(json_object_get(fields, "result"), "message");
}

static bool unfold_reply(json_t *fields, json_t *reply, Entry *entry, Error *error) {
    json_auto_t *choices = json_incref(json_object_get(reply, "choices"));
    if (choices == NULL && json_object_get(reply, "content"))
        choices = json_pack("[O]", reply);
    const char *failure = json_get_string(json_object_get(reply, "error"), "message", NULL);
    if (failure)
        return error_set(error, "no \"response\": the request to the model failed: %s", failure);
    if (json_array_size(choices) == 0 || json_array_size(choices) > RECORD_MOST_TURNS)
        return error_set(error, "\"response\" must be a string, or a reply with 1 to %d choices",
                         RECORD_MOST_TURNS);
    if (json_object_get(fields, "custom_id"))
        json_object_set(fields, "id", json_object_get(fields, "custom_id"));
    if (json_object_get(fields, "model") == NULL && json_is_string(json_object_get(reply, "model")))
        json_object_set(fields, "model", json_object_get(reply, "model"));
    json_object_del(fields, "choices");
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        const json_t *message = json_object_get(choice, "message");
        add_record(entry, with_answer(fields, message ? message : choice), false);
    }
    number_earlier_records(entry);
    return true;
}

bool chat_is_message_list(const json_t *value) {
    return role_of(json_array_get(value, 0)) != ROLE_OTHER;
}

bool chat_is_present(const json_t *fields) {
    const json_t *messages = json_object_get(fields, "messages");
    return role_of(json_array_get(messages, json_array_size(messages) - 1)) == ROLE_ASSISTANT;
}

/* Moves a field's messages to the end of `messages`. */
static void gather(json_t *fields, const char *name, json_t *messages) {
    if (chat_is_message_list(json_object_get(fields, name))) {
        json_array_extend(messages, json_object_get(fields, name));
        json_object_del(fields, name);
    }
}

bool chat_unfold(json_t *fields, Entry *entry, Error *error) {
    json_auto_t *messages = json_array();
    gather(fields, "prompt", messages);
    if (chat_is_message_list(json_object_get(fields, "messages")))
        json_array_clear(messages);
    gather(fields, "messages", messages);
    gather(fields, "response", messages);
    json_auto_t *reply = json_incref(find_reply(fields));
    if (json_array_size(messages) > 0 && reply == NULL && json_object_get(fields, "response") == NULL)
        return unfold_turns(fields, messages, entry, error);
    read_opening(fields, messages);
    if (reply)
        return unfold_reply(fields, reply, entry, error);
    const char *failure = json_get_string(json_object_get(fields, "error"), "message", NULL);
    if (failure && json_object_get(fields, "response") == NULL)
        return error_set(error, "no \"response\": the request to the model failed: %s", failure);
    add_record(entry, json_incref(fields), false);
    return true;
}
