#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *or_exit(void *memory) {
    if (memory == NULL) {
        fputs("kassay: out of memory\n", stderr);
        _exit(EXIT_OUT_OF_MEMORY);
    }
    return memory;
}

void *memory_new(size_t count, size_t item_size) {
    return or_exit(calloc(count ? count : 1, item_size ? item_size : 1));
}

void *memory_resize(void *items, size_t count, size_t item_size) {
    return or_exit(reallocarray(items, count ? count : 1, item_size));
}

char *memory_copy_string(const char *string) {
    return or_exit(strdup(string));
}
