/* A map from names to numbers, which also serves as a set. Set `arena`, and it is ready. It borrows the
 * names. */
#pragma once

#include "base/arena.h"

typedef struct {
    Text name;
    size_t value;
} NameSlot;

typedef struct {
    Arena *arena;
    NameSlot *slots; /* A slot is free when its name has no data. */
    size_t capacity, count;
} Names;

/* The name's value, which starts at 0. The address lasts until the next addition. */
size_t *names_add(Names *names, Text name);

/* NULL when the name is absent. */
const size_t *names_find(const Names *names, Text name);
bool names_has(const Names *names, const char *name);
