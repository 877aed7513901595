#include "validator/ptx/table.h"

#include <string.h>

typedef struct PtxTableEntry {
    uint64_t hash, group;
    Text name;
    void *value;
} Entry;

enum {
    FIRST_CAPACITY = 64
};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

/* The table's own address is the seed, so that no text can be written to make names collide. */
static uint64_t hash_of(const PtxTable *table, uint64_t group, Text name) {
    uint64_t hash = mix((uintptr_t)table, group);
    uint64_t word;
    size_t at = 0;
    for (; at + sizeof word <= name.size; at += sizeof word) {
        memcpy(&word, name.data + at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; at < name.size; at++)
        word = word << 8 | (unsigned char)name.data[at];
    return mix(mix(hash, word), name.size);
}

/* The entry of this key, or the empty one where it belongs. */
static Entry *find(const PtxTable *table, uint64_t hash, uint64_t group, Text name) {
    for (size_t slot = hash;; slot++) {
        Entry *entry = &table->entries[slot & (table->capacity - 1)];
        if (entry->value == NULL)
            return entry;
        if (entry->hash == hash && entry->group == group && text_equals(entry->name, name))
            return entry;
    }
}

static void grow(PtxTable *table) {
    PtxTable old = *table;
    table->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    table->entries = ARENA_ARRAY(table->arena, Entry, table->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        const Entry *entry = &old.entries[i];
        if (entry->value)
            *find(table, entry->hash, entry->group, entry->name) = *entry;
    }
}

void *ptx_table_get(const PtxTable *table, uint64_t group, Text name) {
    return table->count ? find(table, hash_of(table, group, name), group, name)->value : NULL;
}

void ptx_table_set(PtxTable *table, uint64_t group, Text name, void *value) {
    if (3 * table->count >= 2 * table->capacity)
        grow(table);
    uint64_t hash = hash_of(table, group, name);
    Entry *entry = find(table, hash, group, name);
    table->count += entry->value == NULL;
    *entry = (Entry){hash, group, name, value};
}
