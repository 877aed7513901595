/* A block's shared variables. Each is poisoned when the block first touches it. */
#include <string.h>

#include "validator/simt/instructions/request.h"
#include "validator/simt/run/cluster.h"

enum {
    RESERVED_SHARED_BYTES = 1024,
    FEWEST_CHUNK_BITS = 5, /* No access is wider, so none spans two chunks. */
    BYTES_CLEARED_IN_A_STEP = 1024,
};

uint32_t shared_slot_size(const Machine *machine, size_t slot) {
    if (slot == DYNAMIC_SHARED_SLOT)
        return machine->launch->shared_bytes;
    if (slot == RESERVED_SHARED_SLOT)
        return RESERVED_SHARED_BYTES;
    const PtxVariable *variable = machine->program->shared_variables[slot];
    if (variable == NULL)
        return 0;
    return variable->size < LARGEST_SHARED_VARIABLE ? (uint32_t)variable->size : LARGEST_SHARED_VARIABLE;
}

/* Stamps of an earlier block of the launch are older than this one's start, so they can stay. Not
 * so in a cluster, where the stamps may be any block's, and no block's barrier makes a chunk safe. */
void shared_area_renew(Machine *machine, const Block *block, size_t slot) {
    bool is_clustered = machine->cluster_blocks > 1;
    SharedArea *area = &block->shared[slot];
    uint32_t size = shared_slot_size(machine, slot);
    if (size > area->capacity || area->bytes == NULL) {
        uint32_t capacity = size > 2 * area->capacity ? size : 2 * area->capacity;
        area->bytes = machine_allocate(machine, capacity, 1);
        area->marks =
            machine_allocate(machine, capacity + sizeof(uint64_t), 1); /* They are read 8 at a time. */
        area->history = machine_allocate(machine, capacity / WORD_BYTES + 1, sizeof(History));
        area->capacity = capacity;
    } else if ((area->launch != machine->memory->launches || is_clustered) && machine->watches) {
        memset(area->history, 0, (size / WORD_BYTES + 1) * sizeof(History));
    }
    machine_spend(machine, size / BYTES_CLEARED_IN_A_STEP);
    memset(area->bytes, slot == RESERVED_SHARED_SLOT ? 0 : SIMT_POISON, size);
    memset(area->marks, slot == RESERVED_SHARED_SLOT ? MARK_CLEAN : MARK_UNWRITTEN, size);
    area->size = size;
    area->block = block->serial;
    area->launch = machine->memory->launches;
    area->written_chunks = area->logged_chunks = area->suspect_chunks = 0;
    area->copied_chunks = is_clustered && machine->watches ? UINT64_MAX : 0;
    for (area->chunk_bits = FEWEST_CHUNK_BITS; size > (uint32_t)SHARED_CHUNKS << area->chunk_bits;)
        area->chunk_bits++;
}

void shared_area_suspect(Machine *machine, uint64_t address) {
    const Block *owner = cluster_owner(machine, &address);
    size_t slot = (uint32_t)address >> SHARED_SLOT_BITS;
    SharedArea *area = &owner->shared[slot];
    uint32_t offset = (uint32_t)address - shared_slot_address(slot);
    area->suspect_chunks |= shared_chunks(area, offset, offset);
}
