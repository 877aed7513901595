/* Long builds, kept on disk from run to run. It is only a cache: what fails here is built again. */
#pragma once

#include "base/hash.h"
#include "sandbox/message.h"

/* True gives a message with its blobs in `arena`, and a body that the caller owns. */
bool build_cache_get(const Sha256 *key, Arena *arena, Message *build);

/* The least recently used make room. */
void build_cache_put(const Sha256 *key, const Message *build);
