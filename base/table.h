/* The hash table. A key is a name within a numbered group, such as a scope; either half may go unused. Set
 * `arena`, and it is ready. It borrows the names, and nothing is ever removed. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    Text name; /* Any bytes. A slot is free when this has no data. */
    uint64_t group;
    union {
        void *pointer;
        size_t number;
    };
} TableSlot;

typedef struct {
    Arena *arena;
    TableSlot *slots; /* In an order that differs from run to run. */
    size_t capacity, count;
} Table;

/* The key's slot, whose value starts as zero. The address lasts until the next addition. */
TableSlot *table_add(Table *table, uint64_t group, Text name);

/* NULL when the key is absent. */
TableSlot *table_find(const Table *table, uint64_t group, Text name);

/* For a table of pointers. An absent key gives NULL. */
void *table_get(const Table *table, uint64_t group, Text name);
void table_set(Table *table, uint64_t group, Text name, void *pointer);
