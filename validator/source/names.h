/* A table from names to numbers, which also serves as a set. */
#pragma once

#include "base/table.h"

typedef Table Names;

/* The name's value, which starts at 0. The address lasts until the next addition. */
static inline size_t *names_add(Names *names, Text name) {
    return &table_add(names, 0, name)->number;
}

/* NULL when the name is absent. */
static inline const size_t *names_find(const Names *names, Text name) {
    const TableSlot *slot = table_find(names, 0, name);
    return slot ? &slot->number : NULL;
}

static inline bool names_has(const Names *names, const char *name) {
    return table_find(names, 0, text_of(name)) != NULL;
}
