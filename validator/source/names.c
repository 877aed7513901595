#include "validator/source/names.h"

#include <stdint.h>

enum {
    FIRST_CAPACITY = 16
};

/* FNV-1a, seeded with the table's address so that a response cannot plan collisions. */
static NameSlot *slot_for(const Names *names, Text name) {
    uint64_t hash = (uintptr_t)names->slots;
    for (size_t i = 0; i < name.size; i++)
        hash = (hash ^ (unsigned char)name.data[i]) * 0x100000001B3;
    hash *= 0x9E3779B97F4A7C15;
    for (size_t i = hash >> 32;; i++) {
        NameSlot *slot = &names->slots[i & (names->capacity - 1)];
        if (slot->name.data == NULL || text_equals(slot->name, name))
            return slot;
    }
}

static void grow(Names *names) {
    Names old = *names;
    names->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    names->slots = ARENA_ARRAY(names->arena, NameSlot, names->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].name.data)
            *slot_for(names, old.slots[i].name) = old.slots[i];
}

size_t *names_add(Names *names, Text name) {
    if (2 * names->count >= names->capacity)
        grow(names);
    NameSlot *slot = slot_for(names, name);
    if (slot->name.data == NULL) {
        slot->name = name.data ? name : text_of("");
        names->count++;
    }
    return &slot->value;
}

const size_t *names_find(const Names *names, Text name) {
    if (names->count == 0)
        return NULL;
    const NameSlot *slot = slot_for(names, name);
    return slot->name.data ? &slot->value : NULL;
}

bool names_has(const Names *names, const char *name) {
    return names_find(names, text_of(name)) != NULL;
}
