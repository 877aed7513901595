/* Every stretch of memory that a launcher can name, on the host or on the device, found by any address in it.
 * One table serves both, since they never share an address. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "validator/simt/texture.h"
#include "validator/simt/work_order.h"

typedef enum {
    /* On the host. A handle is the address of a small block. */
    BLOCK_HEAP,
    BLOCK_PINNED,
    BLOCK_HOST_TENSOR, /* A tensor's description, or its elements. */
    BLOCK_STREAM,
    BLOCK_EVENT,
    BLOCK_GRAPH,
    /* On the device, and the candidate's to release. */
    BLOCK_ALLOCATION,
    BLOCK_MANAGED,
    BLOCK_DEVICE_TENSOR,
    /* On the device, and lent to the candidate. */
    BLOCK_INPUT,
    BLOCK_OUTPUT,
    BLOCK_VARIABLE,
} BlockKind;

typedef struct Block {
    uint64_t address, size;
    BlockKind kind;
    char name[64]; /* On the device: for messages. */
    bool is_reachable;
    /* A tensor's elements that were moved about for ATen, and that no kernel has been given since. */
    bool is_library_result;
    uint64_t array_length; /* Of a `new T[n]`. */
    uint64_t time_ns;      /* When an event was recorded, or 0. */
    StreamClock recorded;  /* What an event then came after. */
    Buffer operations;     /* Of a graph, or waiting in a stream. */
    Buffer edges;          /* Of a graph. */
    uint32_t node_count;
    uint64_t origin; /* The graph that this is an instance of. */
    struct Block *next_waiting;
    bool is_non_blocking;  /* A stream that the default stream does not wait for. */
    struct Mirror *mirror; /* Of managed memory that the host has touched; one allocation. */
    Texture texels;        /* Of a cudaArray. Other blocks have no channels. */
} Block;

/* A zeroed table is empty. */
typedef struct {
    void *tree;
    size_t count;
    uint64_t owned_bytes; /* Of the blocks that are not lent. */
} Blocks;

static inline bool block_is_on_device(const Block *block) {
    return block->kind >= BLOCK_ALLOCATION;
}

static inline bool block_is_lent(const Block *block) {
    return block->kind >= BLOCK_INPUT;
}

/* The size is not 0. Gives NULL when the range overlaps a known block. */
Block *blocks_add(Blocks *blocks, BlockKind kind, uint64_t address, uint64_t size);
void blocks_remove(Blocks *blocks, Block *block);

/* The block that holds this address, or NULL. */
Block *blocks_find(const Blocks *blocks, uint64_t address);

/* All `blocks->count` of them. */
Block **blocks_list(Arena *arena, const Blocks *blocks);
