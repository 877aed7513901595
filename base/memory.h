/* How kassay owns memory.
 *
 * What lives for one job or request comes from an Arena and goes with it. What lives longer has a
 * `thing_new` and a `thing_free` that accepts NULL, built on the functions here. JSON values follow
 * Jansson's reference counts. Sizes from outside are checked against a limit before they get here, so running
 * out of memory ends the process and no caller tests for NULL. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The exit status of a process that ran out of memory. */
enum {
    EXIT_OUT_OF_MEMORY = 71
};

/* Zeroed memory for `count` items; release it with free(). */
void *memory_new(size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Like realloc: the added items are not zeroed. */
void *memory_resize(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

char *memory_copy_string(const char *string) __attribute__((returns_nonnull));
