/* Responses that sit inside a chat (OpenAI's `messages`, ShareGPT's `conversations`, TRL's lists) or inside
 * the reply of a model API. */
#pragma once

#include "server/records/record.h"

/* Whether `messages` ends in a turn of the assistant. */
bool chat_is_present(const json_t *fields);

/* Adds a record to the entry for each turn of the assistant or each choice of a reply, or else one for
 * `fields` as they are. Every turn has the chat's first prompt, which states the task. */
bool chat_unfold(json_t *fields, Entry *entry, Error *error);
