/* Responses that sit inside a chat (OpenAI's `messages`, ShareGPT's `conversations`, TRL's lists) or inside
 * the reply of a model API. */
#pragma once

#include "server/records/record.h"

bool chat_is_message_list(const json_t *value);

/* Whether `messages` ends in a turn of the assistant. */
bool chat_is_present(const json_t *fields);

/* Adds a record to the entry for each turn of the assistant or each choice of a reply, or else one for
 * `fields` as they are. Every turn has the chat's first prompt, which states the task, and a later one also
 * what was said since the answer before, as `follow_up`. */
bool chat_unfold(json_t *fields, Entry *entry, Error *error);
