#include "base/table.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 16
};

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

/* The address of the slots is the seed, so that no text can be written to make names collide. */
static uint64_t hash_of(const Table *table, uint64_t group, Text name) {
    uint64_t hash = mix((uintptr_t)table->slots, group);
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

/* The slot of this key, or the free one where it belongs. */
static TableSlot *slot_for(const Table *table, uint64_t group, Text name) {
    for (size_t at = hash_of(table, group, name);; at++) {
        TableSlot *slot = &table->slots[at & (table->capacity - 1)];
        if (slot->name.data == NULL || (slot->group == group && text_equals(slot->name, name)))
            return slot;
    }
}

static void grow(Table *table) {
    Table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    table->slots = ARENA_ARRAY(table->arena, TableSlot, table->capacity);
    for (const TableSlot *slot = old.slots; old.slots && slot < old.slots + old.capacity; slot++)
        if (slot->name.data)
            *slot_for(table, slot->group, slot->name) = *slot;
}

TableSlot *table_add(Table *table, uint64_t group, Text name) {
    if (3 * table->count >= 2 * table->capacity)
        grow(table);
    TableSlot *slot = slot_for(table, group, name);
    if (slot->name.data == NULL) {
        *slot = (TableSlot){.name = name.data ? name : text_of(""), .group = group};
        table->count++;
    }
    return slot;
}

TableSlot *table_find(const Table *table, uint64_t group, Text name) {
    TableSlot *slot = table->count > 0 ? slot_for(table, group, name) : NULL;
    return slot && slot->name.data ? slot : NULL;
}

void *table_get(const Table *table, uint64_t group, Text name) {
    const TableSlot *slot = table_find(table, group, name);
    return slot ? slot->pointer : NULL;
}

void table_set(Table *table, uint64_t group, Text name, void *pointer) {
    table_add(table, group, name)->pointer = pointer;
}
