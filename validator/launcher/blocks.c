#include "validator/launcher/blocks.h"

#include <search.h>
#include <stdlib.h>

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left_block, const void *right_block) {
    const Block *left = left_block, *right = right_block;
    if (left->address < right->address)
        return right->address - left->address >= left->size ? -1 : 0;
    return left->address - right->address >= right->size ? 1 : 0;
}

Block *blocks_add(Blocks *blocks, BlockKind kind, uint64_t address, uint64_t size) {
    Block *block = memory_new(1, sizeof *block);
    *block = (Block){.kind = kind, .address = address, .size = size};
    Block **node = tsearch(block, &blocks->tree, compare_ranges);
    if (node == NULL)
        _Exit(EXIT_OUT_OF_MEMORY);
    if (*node != block) {
        free(block);
        return NULL;
    }
    blocks->count++;
    blocks->owned_bytes += block_is_lent(block) ? 0 : size;
    return block;
}

void blocks_remove(Blocks *blocks, Block *block) {
    tdelete(block, &blocks->tree, compare_ranges);
    blocks->count--;
    blocks->owned_bytes -= block_is_lent(block) ? 0 : block->size;
    buffer_free(&block->operations);
    buffer_free(&block->edges);
    free(block->mirror);
    free(block);
}

Block *blocks_find(const Blocks *blocks, uint64_t address) {
    Block **node = tfind(&(Block){.address = address, .size = 1}, &blocks->tree, compare_ranges);
    return node ? *node : NULL;
}

static void list_node(const void *node, VISIT visit, void *context) {
    Block ***next = context;
    if (visit == postorder || visit == leaf)
        *(*next)++ = *(Block *const *)node;
}

Block **blocks_list(Arena *arena, const Blocks *blocks) {
    Block **list = ARENA_ARRAY(arena, Block *, blocks->count);
    Block **next = list;
    twalk_r(blocks->tree, list_node, &next);
    return list;
}
