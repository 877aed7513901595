/* Messages remembered by key, within a budget of bytes; the least recently used go first. Threads that ask
 * for the same missing key wait for the one that asked first, so the work is done once. Any thread may use a
 * memo. */
#pragma once

#include "base/hash.h"
#include "sandbox/message.h"

/* The budget is for large entries. Small ones that were last used thousands of records ago are not worth it.
 */
enum {
    MEMO_MOST_ENTRIES = 4096
};

typedef struct Memo Memo;

Memo *memo_new(size_t budget_bytes);
void memo_free(Memo *memo);

/* True gives a copy, with its blobs in `arena` and a body that the caller owns. After false, the caller must
 * call memo_put. */
bool memo_get_or_claim(Memo *memo, const Sha256 *key, Arena *arena, Message *value);

/* The same without waiting or claiming. */
bool memo_peek(Memo *memo, const Sha256 *key, Arena *arena, Message *value);

/* Stores a copy. NULL only gives up a claim. */
void memo_put(Memo *memo, const Sha256 *key, const Message *value);
