/* One warp's access to memory. Every instruction that touches memory opens a request, locates it, which
 * checks alignment and bounds, and then reads or writes it, which looks for hazards. */
#pragma once

#include <string.h>

#include "validator/simt/run/machine.h"

enum {
    WIDEST_ACCESS = 32
};

typedef struct {
    const Op *op;
    Lanes lanes;
    uint32_t size; /* Of each lane's access: a power of two. */
    bool is_store;
    AccessKind kind;
    uint32_t copy, issuer; /* For a bulk copy: the time of its stamps, which is otherwise 0, and its lane. */
    _Alignas(64) uint64_t addresses[WARP_LANES]; /* Generic. */

    /* Once it is located. */
    Lanes global, shared, local;
    Lanes watched; /* Those that have a history. */
    Lanes unknown; /* Those in a region that sampled launches wrote. */
    bool has_marks;
    SharedArea *area; /* NULL unless all lie in one watched variable, and in these chunks of it. */
    uint64_t chunks;
    _Alignas(64) uint8_t *bytes[WARP_LANES];
    Mark *marks[WARP_LANES];
    History *histories[WARP_LANES];

    /* What a store writes. `carried` holds the marks of the bytes moved, for the lanes in `tainted`. */
    _Alignas(WIDEST_ACCESS) uint8_t data[WARP_LANES][WIDEST_ACCESS];
    Lanes tainted;
    Mark carried[WARP_LANES][WIDEST_ACCESS];
} Request;

INLINED void request_open(Request *request, const Op *op, Lanes lanes, uint32_t size, bool is_store) {
    request->op = op;
    request->lanes = lanes;
    request->size = size;
    request->is_store = is_store;
    request->kind = is_store && op->access < ACCESS_SUM ? ACCESS_STORE : op->access;
    request->copy = 0;
    request->tainted = 0;
}

/* A memcpy that calls nothing for the usual sizes. */
INLINED void copy_value(void *to, const void *from, size_t size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, size);
}

/* Takes the addresses from an input of the op. */
void request_aim(Machine *machine, Request *request, size_t input, int64_t offset, PtxSpace space);

/* The same for one lane. */
uint64_t request_address(Machine *machine, const Op *op, uint32_t lane, size_t input, int64_t offset,
                         PtxSpace space);

/* Overwrites the addresses of the lanes that are not the request's. */
void request_locate(Machine *machine, Request *request);

/* The array or the whole stack that a local pointer was made from, in that pointer's terms. */
typedef struct {
    uint64_t start, size;
} LocalRange;

/* False when the address is not local. */
bool find_local_range(const Machine *machine, uint64_t address, LocalRange *range);

/* Sets `tainted` and `carried` for the bytes as they are now. */
void request_read(Machine *machine, Request *request);

void request_write(Machine *machine, Request *request);

/* Locates and reads `source`, and makes its bytes those that `target` will write at `offset`. */
void request_copy(Machine *machine, Request *source, Request *target, uint32_t offset);

/* Those of the lanes whose address is the first one's. */
Lanes request_lanes_alike(const Request *request, Lanes lanes);

/* For a store that is not tainted as a whole: marks `size` of a lane's bytes. */
void request_taint(Request *request, uint32_t lane, uint32_t offset, uint32_t size, Mark mark);

/* After a read: the mark of part of a lane's bytes. A value of which some bytes were written is trusted,
 * since the rest is most likely padding. */
Mark request_mark(const Request *request, uint32_t lane, uint32_t offset, uint32_t size);

/* For an update: the mark that a byte of the value that it replaces carries. */
Mark request_old_mark(Machine *machine, const Request *request, uint32_t lane, uint32_t offset);

/* Shared variables of blocks (shared.c). */

uint32_t shared_slot_size(const Machine *machine, size_t slot);
void shared_area_renew(Machine *machine, const Block *block, size_t slot);

/* NULL when no variable has the slot. */
INLINED SharedArea *shared_area(Machine *machine, const Block *block, size_t slot) {
    if (slot >= machine->program->shared_slot_count)
        return NULL;
    SharedArea *area = &block->shared[slot];
    if (area->block != block->serial)
        shared_area_renew(machine, block, slot);
    if (area->epoch != block->barrier_time) {
        area->epoch = block->barrier_time;
        area->written_chunks = area->logged_chunks = 0;
    }
    return area;
}

/* For whoever gives a shared byte the mark of an origin. */
void shared_area_suspect(Machine *machine, uint64_t address);

/* Those that hold any of bytes [first, last]. */
INLINED uint64_t shared_chunks(const SharedArea *area, uint32_t first, uint32_t last) {
    return (UINT64_MAX << (first >> area->chunk_bits)) &
           (UINT64_MAX >> (SHARED_CHUNKS - 1 - (last >> area->chunk_bits)));
}
