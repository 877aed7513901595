/* Allocation: the host's heap, and cudaMalloc with its kin. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    MOST_BLOCKS = 1 << 16,
    MOST_HOST_BLOCK_BYTES = 256 << 20,
    PITCH_ALIGNMENT = 512,
};

/* No card has this much, so asking for it is the candidate's fault and no limit of ours. */
static const uint64_t impossible_bytes = 1ULL << 40;

static uint64_t place(Launcher *launcher, BlockKind kind, uint64_t size, const char *name) {
    bool takes_host_memory = kind < BLOCK_ALLOCATION || kind == BLOCK_MANAGED;
    if (launcher->blocks.count >= MOST_BLOCKS || (takes_host_memory && size > MOST_HOST_BLOCK_BYTES))
        return 0;
    if (kind < BLOCK_ALLOCATION)
        return launcher->host->allocate(launcher, size, name);
    uint64_t address = 0;
    if (count_operation(launcher))
        proceed(launcher, launcher->engine->ops->allocate(launcher->engine, size, name, &address));
    return address;
}

Block *allocate_block(Launcher *launcher, BlockKind kind, uint64_t size) {
    char name[sizeof((Block){0}.name)];
    const char *what = kind == BLOCK_DEVICE_TENSOR ? "tensor" : "allocation";
    if (launcher->line > 0)
        snprintf(name, sizeof name, "the %s of line %d", what, launcher->line);
    else
        snprintf(name, sizeof name, "the host code's %s", what);
    size = size ? size : 1;
    uint64_t address = place(launcher, kind, size, name);
    Block *block = address ? blocks_add(&launcher->blocks, kind, address, size) : NULL;
    if (block == NULL) {
        stop_unsupported(launcher, GAP_LIMIT,
                         "no room for %" PRIu64 " more bytes: the host code holds %" PRIu64
                         " in %zu allocations",
                         size, launcher->blocks.owned_bytes, launcher->blocks.count);
        return NULL;
    }
    snprintf(block->name, sizeof block->name, "%s", name);
    launcher->tensor_count += kind == BLOCK_HOST_TENSOR || kind == BLOCK_DEVICE_TENSOR;
    return block;
}

void release_block(Launcher *launcher, Block *block) {
    if (block->kind == BLOCK_STREAM)
        flush_stream(launcher, block->address);
    else if (block->kind == BLOCK_PINNED || block_is_on_device(block))
        finish_stream(launcher, EVERY_STREAM);
    if (block->mirror)
        flush_managed_memory(launcher);
    if (block->kind == BLOCK_MANAGED)
        alias_drop(launcher, block);
    if (block == launcher->call.capture)
        launcher->call.capture = NULL;
    if (!block_is_on_device(block))
        launcher->host->release(launcher, block->address);
    else if (!block_is_lent(block))
        proceed(launcher, launcher->engine->ops->release(launcher->engine, block->address));
    launcher->tensor_count -= block->kind == BLOCK_HOST_TENSOR || block->kind == BLOCK_DEVICE_TENSOR;
    blocks_remove(&launcher->blocks, block);
}

Block *block_at(const Launcher *launcher, BlockKind kind, uint64_t address) {
    Block *block = blocks_find(&launcher->blocks, address);
    return block && block->kind == kind && block->address == address ? block : NULL;
}

static uint64_t heap_allocate(Launcher *launcher, uint64_t size) {
    Block *block = size < impossible_bytes ? allocate_block(launcher, BLOCK_HEAP, size) : NULL;
    return block ? block->address : 0;
}

/* NULL has ended the call. */
static Block *heap_block(Launcher *launcher, uint64_t address) {
    Block *block = blocks_find(&launcher->blocks, address);
    if (block && block->kind == BLOCK_HEAP && block->address == address)
        return block;
    if (block && block_is_on_device(block))
        stop_with_error(launcher, "device_pointer_on_host", "Release device memory with cudaFree.",
                        "free or delete is given %s, which is device memory", block->name);
    else
        stop_with_error(launcher, "out_of_bounds",
                        "Release each block once, by the call that matches its own.",
                        "free or delete is given a pointer that is not a live block of the heap");
    return NULL;
}

static uint64_t serve_malloc(Launcher *launcher, const Arguments *arguments) {
    return heap_allocate(launcher, arguments->at[0]);
}

static uint64_t serve_free(Launcher *launcher, const Arguments *arguments) {
    Block *block = arguments->at[0] ? heap_block(launcher, arguments->at[0]) : NULL;
    if (block)
        release_block(launcher, block);
    return 0;
}

static uint64_t serve_calloc(Launcher *launcher, const Arguments *arguments) {
    uint64_t size;
    if (__builtin_mul_overflow(arguments->at[0], arguments->at[1], &size))
        return 0;
    uint64_t address = heap_allocate(launcher, size);
    if (address)
        perform_fill(launcher, &(Transfer){.to = address, .width = size, .height = 1});
    return address;
}

static uint64_t serve_realloc(Launcher *launcher, const Arguments *arguments) {
    uint64_t size = arguments->at[1];
    Block *old = arguments->at[0] ? heap_block(launcher, arguments->at[0]) : NULL;
    uint64_t address = is_running(launcher) ? heap_allocate(launcher, size) : 0;
    if (old && address) {
        uint64_t kept = size < old->size ? size : old->size;
        perform_copy(launcher, &(Transfer){.to = address, .from = old->address, .width = kept, .height = 1});
        release_block(launcher, old);
    }
    return address;
}

static uint64_t give_allocation(Launcher *launcher, uint64_t result, BlockKind kind, uint64_t size) {
    if (size == 0)
        return give_word(launcher, result, 0);
    if (size >= impossible_bytes) {
        give_word(launcher, result, 0);
        return fail_api(launcher, cudaErrorMemoryAllocation, "refused_size",
                        "Compute the size in size_t, and look for a count that is negative or overflows.",
                        "%s fails: it is asked for %" PRIu64 " bytes", launcher->api, size);
    }
    Block *block = allocate_block(launcher, kind, size);
    if (block == NULL)
        return 0;
    return give_word(launcher, result, kind == BLOCK_MANAGED ? alias_make(launcher, block) : block->address);
}

static uint64_t serve_device_malloc(Launcher *launcher, const Arguments *arguments) {
    return give_allocation(launcher, arguments->at[0], BLOCK_ALLOCATION, arguments->at[1]);
}

static uint64_t serve_malloc_async(Launcher *launcher, const Arguments *arguments) {
    if (launcher->call.capture)
        return stop_unsupported(launcher, GAP_FEATURE, "%s within a graph's capture", launcher->api);
    return serve_device_malloc(launcher, arguments);
}

static uint64_t serve_malloc_managed(Launcher *launcher, const Arguments *arguments) {
    return give_allocation(launcher, arguments->at[0], BLOCK_MANAGED, arguments->at[1]);
}

uint64_t give_rows(Launcher *launcher, uint64_t result, uint64_t pitch, uint64_t width, uint64_t height) {
    uint64_t row_bytes = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT, size;
    if (row_bytes < width || __builtin_mul_overflow(row_bytes, height, &size))
        size = UINT64_MAX;
    give_word(launcher, pitch, row_bytes);
    return give_allocation(launcher, result, BLOCK_ALLOCATION, size);
}

static uint64_t serve_malloc_pitch(Launcher *launcher, const Arguments *arguments) {
    return give_rows(launcher, arguments->at[0], arguments->at[1], arguments->at[2], arguments->at[3]);
}

/* Memory that is mapped for kernels behaves as managed memory does. */
static uint64_t serve_host_alloc(Launcher *launcher, const Arguments *arguments) {
    BlockKind kind = arguments->at[2] & cudaHostAllocMapped ? BLOCK_MANAGED : BLOCK_PINNED;
    return give_allocation(launcher, arguments->at[0], kind, arguments->at[1]);
}

static uint64_t serve_host_device_pointer(Launcher *launcher, const Arguments *arguments) {
    return give_word(launcher, arguments->at[0], arguments->at[1]);
}

static uint64_t serve_host_register(Launcher *launcher, const Arguments *arguments) {
    if (arguments->at[2] & cudaHostRegisterMapped)
        return stop_unsupported(launcher, GAP_FEATURE, "host memory that cudaHostRegister maps for kernels");
    Block *block = block_at(launcher, BLOCK_HEAP, arguments->at[0]);
    if (block)
        block->kind = BLOCK_PINNED;
    return cudaSuccess;
}

static uint64_t serve_host_unregister(Launcher *launcher, const Arguments *arguments) {
    Block *block = block_at(launcher, BLOCK_PINNED, arguments->at[0]);
    if (block && finish_stream(launcher, EVERY_STREAM))
        block->kind = BLOCK_HEAP;
    return cudaSuccess;
}

static uint64_t release_allocation(Launcher *launcher, BlockKind kind, uint64_t address) {
    if (address == 0)
        return cudaSuccess;
    Block *block = blocks_find(&launcher->blocks, address);
    bool is_start = block && block->address == address;
    if (is_start && kind == BLOCK_ALLOCATION && (block->kind == BLOCK_INPUT || block->kind == BLOCK_OUTPUT))
        return stop_with_error(launcher, "input_modified", "Free only what the host code itself allocated.",
                               "%s frees %s, which belongs to the caller", launcher->api, block->name);
    if (!is_start || (block->kind != kind && block->kind != BLOCK_MANAGED))
        return fail_api(launcher, cudaErrorInvalidValue, "out_of_bounds",
                        "Release each allocation once, by the call that matches its own.",
                        "%s fails: the pointer is not the start of a live allocation of that kind",
                        launcher->api);
    release_block(launcher, block);
    return cudaSuccess;
}

static uint64_t serve_device_free(Launcher *launcher, const Arguments *arguments) {
    return release_allocation(launcher, BLOCK_ALLOCATION, arguments->at[0]);
}

static uint64_t serve_free_host(Launcher *launcher, const Arguments *arguments) {
    return release_allocation(launcher, BLOCK_PINNED, arguments->at[0]);
}

static enum cudaMemoryType memory_type_of(const Block *block) {
    if (block && block_is_on_device(block))
        return block->kind == BLOCK_MANAGED ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
    return block && block->kind == BLOCK_PINNED ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
}

static uint64_t serve_pointer_attributes(Launcher *launcher, const Arguments *arguments) {
    struct cudaPointerAttributes attributes = {
        .type = memory_type_of(blocks_find(&launcher->blocks, arguments->at[1]))};
    if (attributes.type != cudaMemoryTypeUnregistered)
        memcpy(&attributes.devicePointer, &arguments->at[1], sizeof(uint64_t));
    if (attributes.type != cudaMemoryTypeDevice)
        memcpy(&attributes.hostPointer, &arguments->at[1], sizeof(uint64_t));
    host_write(launcher, arguments->at[0], &attributes, sizeof attributes);
    return cudaSuccess;
}

/* The default memory pool can be tuned, to no effect. */
static uint64_t serve_default_pool(Launcher *launcher, const Arguments *arguments) {
    return give_word(launcher, arguments->at[0], 1);
}

const Service allocation_services[] = {
    {"malloc", serve_malloc},
    {"free", serve_free},
    {"__kassay_calloc", serve_calloc},
    {"__kassay_realloc", serve_realloc},
    {"cudaMalloc", serve_device_malloc},
    {"cudaMallocAsync", serve_malloc_async},
    {"cudaMallocManaged", serve_malloc_managed},
    {"cudaMallocPitch", serve_malloc_pitch},
    {"cudaHostAlloc", serve_host_alloc},
    {"cudaMallocHost", serve_host_alloc},
    {"cudaHostGetDevicePointer", serve_host_device_pointer},
    {"cudaHostRegister", serve_host_register},
    {"cudaHostUnregister", serve_host_unregister},
    {"cudaFree", serve_device_free},
    {"cudaFreeAsync", serve_device_free},
    {"cudaFreeHost", serve_free_host},
    {"cudaPointerGetAttributes", serve_pointer_attributes},
    {"cudaDeviceGetDefaultMemPool", serve_default_pool},
    {"cudaDeviceGetMemPool", serve_default_pool},
    {0},
};
