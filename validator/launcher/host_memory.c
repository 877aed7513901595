/* Memory as host code sees it: its own, managed memory, and the faults that lie beyond. */
#include <inttypes.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    FETCH_BYTES = 4096,
    NULL_PAGE_BYTES = 1 << 16,
};

typedef enum {
    BYTE_UNKNOWN,
    BYTE_FETCHED,
    BYTE_STORED,
} ByteState;

/* The host's copy of managed memory, without which each load and store would be a transfer. */
typedef struct Mirror {
    const Block *block;
    struct Mirror *next_touched;
    uint64_t first, end; /* All other bytes are unknown. It is on the touched list unless `end` is 0. */
    uint8_t *states;
    uint8_t bytes[];
} Mirror;

static bool write_stored_bytes(Launcher *launcher, Mirror *mirror, uint64_t first, uint64_t end) {
    Engine *engine = launcher->engine;
    for (uint64_t start = first; start < end; start++) {
        uint64_t stop = start;
        for (; stop < end && mirror->states[stop] == BYTE_STORED; stop++)
            mirror->states[stop] = BYTE_FETCHED;
        uint64_t to = mirror->block->address + start;
        if (stop > start &&
            !proceed(launcher, engine->ops->write(engine, to, mirror->bytes + start, stop - start)))
            return false;
        start = stop;
    }
    return true;
}

bool flush_managed_memory(Launcher *launcher) {
    alias_close_pages(launcher);
    for (Mirror *mirror = launcher->touched_mirrors; mirror; mirror = mirror->next_touched) {
        if (is_running(launcher))
            write_stored_bytes(launcher, mirror, mirror->first, mirror->end);
        memset(mirror->states + mirror->first, BYTE_UNKNOWN, mirror->end - mirror->first);
        mirror->end = 0;
    }
    launcher->touched_mirrors = NULL;
    return is_running(launcher);
}

static Mirror *touch(Launcher *launcher, Block *block, uint64_t first, uint64_t end) {
    if (block->mirror == NULL) {
        block->mirror = memory_new(1, sizeof(Mirror) + 2 * block->size);
        block->mirror->block = block;
        block->mirror->states = block->mirror->bytes + block->size;
    }
    Mirror *mirror = block->mirror;
    if (mirror->end == 0) {
        mirror->first = first;
        mirror->next_touched = launcher->touched_mirrors;
        launcher->touched_mirrors = mirror;
    }
    mirror->first = first < mirror->first ? first : mirror->first;
    mirror->end = end > mirror->end ? end : mirror->end;
    return mirror;
}

/* Makes a range known, with some of what follows it. */
static bool fetch(Launcher *launcher, Block *block, uint64_t offset, size_t size) {
    uint64_t end = offset + size + FETCH_BYTES < block->size ? offset + size + FETCH_BYTES : block->size;
    Mirror *mirror = touch(launcher, block, offset, end);
    if (!write_stored_bytes(launcher, mirror, offset, end))
        return false;
    memset(mirror->states + offset, BYTE_FETCHED, end - offset);
    Engine *engine = launcher->engine;
    return proceed(launcher,
                   engine->ops->read(engine, mirror->bytes + offset, block->address + offset, end - offset));
}

static bool access_managed(Launcher *launcher, Block *block, uint64_t offset, void *bytes, size_t size,
                           bool is_store) {
    Mirror *mirror = touch(launcher, block, offset, offset + size);
    if (is_store) {
        memcpy(mirror->bytes + offset, bytes, size);
        memset(mirror->states + offset, BYTE_STORED, size);
        return true;
    }
    if (mirror->states[offset] != BYTE_STORED)
        count_read_back(launcher, size);
    if (memchr(mirror->states + offset, BYTE_UNKNOWN, size) && !fetch(launcher, block, offset, size))
        return false;
    memcpy(bytes, mirror->bytes + offset, size);
    return true;
}

/* The device's compiler keeps the length of a `new T[n]` in the word before its memory. */
static bool serve_array_length(Launcher *launcher, uint64_t address, void *bytes, size_t size,
                               bool is_store) {
    Block *block = size == sizeof(uint64_t) ? block_at(launcher, BLOCK_HEAP, address + size) : NULL;
    if (block)
        memcpy(is_store ? &block->array_length : bytes, is_store ? bytes : &block->array_length, size);
    return block != NULL;
}

bool host_access_outside(Launcher *launcher, uint64_t address, void *bytes, size_t size, bool is_store) {
    if (serve_array_length(launcher, address, bytes, size, is_store))
        return true;
    const char *who = launcher->api;
    const char *verb = is_store ? "writes" : "reads";
    Block *block = blocks_find(&launcher->blocks, address);
    if (block && block->kind == BLOCK_MANAGED && size <= block->address + block->size - address)
        return finish_stream(launcher, EVERY_STREAM) &&
               access_managed(launcher, block, address - block->address, bytes, size, is_store);
    if (block && block_is_on_device(block) && block->kind != BLOCK_MANAGED)
        return stop_with_error(launcher, "device_pointer_on_host", HINT_FOR_DEVICE_POINTER,
                               "%s %s byte %" PRIu64 " of %s, which is device memory", who, verb,
                               address - block->address, block->name);
    if (address < NULL_PAGE_BYTES)
        return stop_with_error(launcher, "out_of_bounds", "Allocate the memory before it is used.",
                               "%s %s through a null pointer", who, verb);
    return stop_with_error(launcher, "out_of_bounds",
                           "Check the size of the host's array, and that it has not been freed.",
                           "%s %s %zu bytes that are not within one live allocation", who, verb, size);
}

bool is_on_device(const Launcher *launcher, uint64_t address) {
    const Block *block = blocks_find(&launcher->blocks, address);
    return block && block_is_on_device(block);
}

bool is_host_address(Launcher *launcher, uint64_t address) {
    char byte;
    return launcher->host->read(launcher, address, &byte, 1);
}

bool host_read(Launcher *launcher, uint64_t address, void *bytes, size_t size) {
    if (size == 0 || launcher->host->read(launcher, address, bytes, size))
        return true;
    memset(bytes, 0, size);
    return host_access_outside(launcher, address, bytes, size, false);
}

bool host_write(Launcher *launcher, uint64_t address, const void *bytes, size_t size) {
    return size == 0 || launcher->host->write(launcher, address, bytes, size) ||
           host_access_outside(launcher, address, (void *)bytes, size, true);
}

const char *host_string(Launcher *launcher, uint64_t address, char *text, size_t capacity) {
    size_t size = 0;
    while (size + 1 < capacity && launcher->host->read(launcher, address + size, &text[size], 1) &&
           text[size])
        size++;
    text[size] = '\0';
    return text;
}

static uint64_t give(Launcher *launcher, uint64_t address, const void *bytes, size_t size) {
    if (address == 0)
        return fail_api(launcher, cudaErrorInvalidValue, "out_of_bounds", "Pass the address of a variable.",
                        "%s fails: it is given a null pointer for its result", launcher->api);
    host_write(launcher, address, bytes, size);
    return cudaSuccess;
}

uint64_t give_int(Launcher *launcher, uint64_t address, int value) {
    return give(launcher, address, &value, sizeof value);
}

uint64_t give_word(Launcher *launcher, uint64_t address, uint64_t value) {
    return give(launcher, address, &value, sizeof value);
}
