/* Zeroed allocations that all end together. A zeroed Arena is ready for use, by one thread at a time. */
#pragma once

#include <stdarg.h>

#include "base/memory.h"
#include "base/text.h"

typedef struct {
    struct ArenaChunk *chunks;
} Arena;

/* Declares an arena that is freed when its scope ends. */
#define SCOPED_ARENA(name) Arena name __attribute__((cleanup(arena_free))) = {0}

#define ARENA_NEW(arena, Type) ((Type *)arena_new(arena, 1, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_new(arena, count, sizeof(Type)))

/* Appends a zeroed item to an array that only this macro has grown, and gives its address. `count` is a
 * size_t. Earlier items may move. */
#define ARENA_PUSH(arena, items, count)                                                                      \
    ((items) = arena_grow(arena, items, count, sizeof *(items)), &(items)[(count)++])

void *arena_new(Arena *arena, size_t count, size_t item_size) __attribute__((returns_nonnull));
void *arena_grow(Arena *arena, void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Copies that end in a NUL. */
char *arena_string(Arena *arena, Text text);
Text arena_text(Arena *arena, Text text);

char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Frees every allocation and leaves the arena ready for use. */
void arena_free(Arena *arena);
