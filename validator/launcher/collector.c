/* Between calls, releases what the candidate can no longer reach.
 *
 * A Tensor has no destructor, which keeps extensions quick to compile, so this is how tensors end. Other
 * leaks are released only once they add up, since a launcher that leaks its scratch is still correct. Any
 * aligned word that points into a block, or just past it, keeps that block. */
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    TOLERATED_BYTES = 32 << 20,
    TOLERATED_BLOCKS = 256,
    /* A handle is a small number, which no search can tell. Those that are meant to last are made first. */
    LASTING_TEXTURES = 16,
};

typedef struct {
    Launcher *launcher;
    bool takes_leaks; /* If so, pointers that were given to the device count too. */
    Block **pending;  /* Reachable, and not yet searched. */
    size_t pending_count;
    Buffer bytes;
} Collector;

static void mark(Collector *collector, Block *block) {
    if (block == NULL || block->is_reachable)
        return;
    block->is_reachable = true;
    collector->pending[collector->pending_count++] = block;
}

/* A native heap, which starts at `root`, holds blocks too. They count only once they are reached. */
static void search_bytes(Collector *collector, Text bytes, uint64_t root) {
    const Blocks *blocks = &collector->launcher->blocks;
    for (size_t offset = 0; offset + sizeof(uint64_t) <= bytes.size; offset += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes.data + offset, sizeof word);
        if (word <= UINT16_MAX)
            continue;
        word = alias_resolve(collector->launcher, word);
        Block *block = blocks_find(blocks, word);
        block = block ? block : blocks_find(blocks, word - 1);
        if (block && !(root && blocks_find(blocks, root + offset)))
            mark(collector, block);
    }
}

static void search_memory(Collector *collector, uint64_t address, uint64_t size, bool is_on_device) {
    if (address == 0 || size > MOST_SEARCHED_BYTES)
        return;
    Launcher *launcher = collector->launcher;
    buffer_truncate(&collector->bytes, 0);
    char *bytes = buffer_extend(&collector->bytes, size);
    if (is_on_device ? proceed(launcher, launcher->engine->ops->read(launcher->engine, bytes, address, size))
                     : launcher->host->read(launcher, address, bytes, size))
        search_bytes(collector, buffer_text(&collector->bytes), 0);
}

static void search_host_variables(Collector *collector) {
    Launcher *launcher = collector->launcher;
    for (size_t i = 0; i < launcher->ptx->variable_count; i++)
        mark(collector, blocks_find(&launcher->blocks, launcher->variable_addresses[i]));
    SCOPED_ARENA(arena);
    size_t count = 0;
    const HostRange *roots = launcher->host->list_roots(launcher, &arena, &count);
    for (size_t i = 0; i < count; i++) {
        char *bytes = arena_new(&arena, roots[i].size, 1);
        if (launcher->host->read(launcher, roots[i].address, bytes, roots[i].size))
            search_bytes(collector, (Text){bytes, roots[i].size}, roots[i].address);
    }
}

/* Kernels may keep a pointer in a variable that host code never names. */
static void search_device_variables(Collector *collector) {
    Launcher *launcher = collector->launcher;
    Engine *engine = launcher->engine;
    SCOPED_ARENA(arena);
    Error error;
    const PtxModule *kernels = ptx_parse(&arena, launcher->program.image.ptx, &error);
    for (size_t i = 0; kernels && i < kernels->variable_count; i++) {
        const PtxVariable *variable = kernels->variables[i];
        uint64_t address;
        if (can_hold_pointer(variable) &&
            proceed(launcher, engine->ops->find_variable(engine, launcher->module, variable->name, &address)))
            search_memory(collector, address, variable->size, true);
    }
}

static void mark_reachable(Collector *collector) {
    const Launcher *launcher = collector->launcher;
    for (size_t i = 0; i < launcher->texture_count && i < LASTING_TEXTURES; i++)
        mark(collector, blocks_find(&launcher->blocks, launcher->textures[i].address));
    search_host_variables(collector);
    if (collector->takes_leaks)
        search_device_variables(collector);
    while (collector->pending_count > 0) {
        const Block *block = collector->pending[--collector->pending_count];
        search_bytes(collector, buffer_text(&block->operations), 0);
        if (!block_is_on_device(block) || collector->takes_leaks)
            search_memory(collector, block->address, block->size, block_is_on_device(block));
    }
}

static void collect(Launcher *launcher, bool takes_leaks) {
    SCOPED_ARENA(arena);
    size_t count = launcher->blocks.count;
    Collector collector = {launcher, takes_leaks, .pending = ARENA_ARRAY(&arena, Block *, count)};
    mark_reachable(&collector);
    buffer_free(&collector.bytes);

    Block **blocks = blocks_list(&arena, &launcher->blocks);
    for (size_t i = 0; i < count; i++) {
        Block *block = blocks[i];
        bool is_tensor = block->kind == BLOCK_HOST_TENSOR || block->kind == BLOCK_DEVICE_TENSOR;
        if (block->is_reachable || block_is_lent(block) || !(is_tensor || takes_leaks))
            block->is_reachable = false;
        else
            release_block(launcher, block);
    }
}

void collect_tensors(Launcher *launcher) {
    if (launcher->tensor_count > 0)
        collect(launcher, false);
}

void collect_leaks(Launcher *launcher) {
    const Blocks *blocks = &launcher->blocks;
    bool has_grown = blocks->owned_bytes > launcher->kept_bytes + TOLERATED_BYTES ||
                     blocks->count > launcher->kept_blocks + TOLERATED_BLOCKS;
    if (!has_grown)
        return;
    collect(launcher, true);
    launcher->kept_bytes = blocks->owned_bytes;
    launcher->kept_blocks = blocks->count;
}
