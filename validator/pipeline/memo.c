#include "validator/pipeline/memo.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "base/json.h"

typedef struct Entry {
    Sha256 key;
    TAILQ_ENTRY(Entry) by_use; /* Only entries with a value are in this list. */
    char *bytes;               /* The body as JSON, then the blobs. NULL while the key is only claimed. */
    size_t size, json_size, blob_sizes[MESSAGE_BLOBS];
} Entry;

struct Memo {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    void *by_key;
    TAILQ_HEAD(, Entry) by_use;
    size_t count, bytes, budget_bytes; /* Claims do not count. */
};

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->key.hex, ((const Entry *)right)->key.hex);
}

static void free_entry(void *entry) {
    free(((Entry *)entry)->bytes);
    free(entry);
}

Memo *memo_new(size_t budget_bytes) {
    Memo *memo = memory_new(1, sizeof *memo);
    pthread_mutex_init(&memo->lock, NULL);
    pthread_cond_init(&memo->settled, NULL);
    TAILQ_INIT(&memo->by_use);
    memo->budget_bytes = budget_bytes;
    return memo;
}

void memo_free(Memo *memo) {
    if (memo == NULL)
        return;
    tdestroy(memo->by_key, free_entry);
    pthread_cond_destroy(&memo->settled);
    pthread_mutex_destroy(&memo->lock);
    free(memo);
}

static Entry *find(const Memo *memo, const Sha256 *key) {
    Entry **found = tfind(&(Entry){.key = *key}, &memo->by_key, compare_keys);
    return found ? *found : NULL;
}

static void insert(Memo *memo, Entry *entry) {
    if (tsearch(entry, &memo->by_key, compare_keys) == NULL)
        abort();
}

static void forget(Memo *memo, Entry *entry) {
    tdelete(entry, &memo->by_key, compare_keys);
    if (entry->bytes) {
        TAILQ_REMOVE(&memo->by_use, entry, by_use);
        memo->count--;
        memo->bytes -= entry->size;
    }
    free_entry(entry);
}

static void copy_out(Memo *memo, Entry *entry, Arena *arena, Message *value) {
    TAILQ_REMOVE(&memo->by_use, entry, by_use);
    TAILQ_INSERT_TAIL(&memo->by_use, entry, by_use);
    Error ignored; /* This module wrote the JSON. */
    value->body = json_parse((Text){entry->bytes, entry->json_size}, &ignored);
    const char *blob = entry->bytes + entry->json_size;
    for (size_t i = 0; i < MESSAGE_BLOBS; blob += entry->blob_sizes[i++])
        value->blobs[i] = arena_text(arena, (Text){blob, entry->blob_sizes[i]});
}

bool memo_get_or_claim(Memo *memo, const Sha256 *key, Arena *arena, Message *value) {
    pthread_mutex_lock(&memo->lock);
    Entry *entry;
    while ((entry = find(memo, key)) != NULL && entry->bytes == NULL)
        pthread_cond_wait(&memo->settled, &memo->lock);
    if (entry) {
        copy_out(memo, entry, arena, value);
    } else {
        Entry *claim = memory_new(1, sizeof *claim);
        claim->key = *key;
        insert(memo, claim);
    }
    pthread_mutex_unlock(&memo->lock);
    return entry != NULL;
}

bool memo_peek(Memo *memo, const Sha256 *key, Arena *arena, Message *value) {
    pthread_mutex_lock(&memo->lock);
    Entry *entry = find(memo, key);
    bool has_value = entry && entry->bytes;
    if (has_value)
        copy_out(memo, entry, arena, value);
    pthread_mutex_unlock(&memo->lock);
    return has_value;
}

static Entry *entry_of(const Sha256 *key, const Message *value) {
    Entry *entry = memory_new(1, sizeof *entry);
    SCOPED_BUFFER(bytes);
    json_append(&bytes, value->body);
    entry->key = *key;
    entry->json_size = bytes.size;
    for (size_t i = 0; i < MESSAGE_BLOBS; i++) {
        buffer_append(&bytes, value->blobs[i]);
        entry->blob_sizes[i] = value->blobs[i].size;
    }
    entry->bytes = memcpy(memory_new(bytes.size, 1), buffer_text(&bytes).data, bytes.size);
    entry->size = sizeof *entry + bytes.size;
    return entry;
}

static bool has_room(const Memo *memo, const Entry *entry) {
    return memo->count < MEMO_MOST_ENTRIES && memo->bytes + entry->size <= memo->budget_bytes;
}

void memo_put(Memo *memo, const Sha256 *key, const Message *value) {
    Entry *entry = value ? entry_of(key, value) : NULL;
    pthread_mutex_lock(&memo->lock);
    Entry *earlier = find(memo, key);
    if (earlier)
        forget(memo, earlier);
    if (entry) {
        while (!TAILQ_EMPTY(&memo->by_use) && !has_room(memo, entry))
            forget(memo, TAILQ_FIRST(&memo->by_use));
        insert(memo, entry);
        TAILQ_INSERT_TAIL(&memo->by_use, entry, by_use);
        memo->count++;
        memo->bytes += entry->size;
    }
    pthread_cond_broadcast(&memo->settled);
    pthread_mutex_unlock(&memo->lock);
}
