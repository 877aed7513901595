#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef KASSAY_SANITIZE
enum {
    CHUNK_BYTES = 0
}; /* A chunk for each allocation, so that AddressSanitizer sees overruns. */
#else
enum {
    CHUNK_BYTES = 32 * 1024
};
#endif
enum {
    FIRST_ARRAY_CAPACITY = 4
};

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t used, capacity;
    alignas(max_align_t) char bytes[];
} ArenaChunk;

/* A large allocation gets a chunk of its own, behind the one that is being filled. */
static ArenaChunk *add_chunk(Arena *arena, size_t size) {
    bool is_large = size > CHUNK_BYTES / 4;
    size_t capacity = is_large ? size : CHUNK_BYTES;
    ArenaChunk *chunk = memory_new(1, sizeof *chunk + capacity);
    ArenaChunk **link = is_large && arena->chunks ? &arena->chunks->next : &arena->chunks;
    chunk->capacity = capacity;
    chunk->next = *link;
    *link = chunk;
    return chunk;
}

void *arena_new(Arena *arena, size_t count, size_t item_size) {
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        abort();
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    ArenaChunk *chunk = arena->chunks;
    if (chunk == NULL || chunk->capacity - chunk->used < size)
        chunk = add_chunk(arena, size);
    void *memory = chunk->bytes + chunk->used;
    chunk->used += size;
    return memory;
}

/* The capacity is the next power of two, so the array need not store it. */
void *arena_grow(Arena *arena, void *items, size_t count, size_t item_size) {
    if (count == 0)
        return arena_new(arena, FIRST_ARRAY_CAPACITY, item_size);
    bool is_full = count >= FIRST_ARRAY_CAPACITY && (count & (count - 1)) == 0;
    if (is_full)
        return memcpy(arena_new(arena, 2 * count, item_size), items, count * item_size);
    memset((char *)items + count * item_size, 0, item_size);
    return items;
}

char *arena_string(Arena *arena, Text text) {
    char *copy = arena_new(arena, text.size + 1, 1);
    if (text.size > 0)
        memcpy(copy, text.data, text.size);
    return copy;
}

Text arena_text(Arena *arena, Text text) {
    return (Text){arena_string(arena, text), text.size};
}

char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    size_t size = length > 0 ? (size_t)length + 1 : 1;
    char *string = arena_new(arena, size, 1);
    vsnprintf(string, size, format, arguments);
    return string;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
}
