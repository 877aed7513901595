/* A hash table from a name within a numbered group, such as a scope, to a pointer. */
#pragma once

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    Arena *arena;
    struct PtxTableEntry *entries;
    size_t count, capacity;
} PtxTable;

/* NULL when it is not there. */
void *ptx_table_get(const PtxTable *table, uint64_t group, Text name);

/* Adds or replaces. The table borrows `name`, and `value` is not NULL. */
void ptx_table_set(PtxTable *table, uint64_t group, Text name, void *value);
