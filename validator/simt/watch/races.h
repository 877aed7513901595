/* Finds races: two accesses to one byte that conflict, and that nothing orders (order.h).
 *
 *                        store   volatile store   atomic add   other atomic
 *     read of data        yes         yes            yes           yes
 *     guard               yes         yes            yes            -
 *     poll                yes          -              -             -
 *     atomic              yes         yes             -             -
 *     store, of any sort  yes         yes            yes           yes
 *
 * Atomics and polls also conflict when they are in different blocks and one has only its block's scope. A
 * read through the read-only cache conflicts with every earlier write of its launch, ordered or not.
 *
 * A store is a repeat when it leaves the value as it is and the store before it is unordered, or is from the
 * same line. The two agree by design, so a read need come after only one. A store that happens to equal what
 * other code left is no repeat.
 *
 * A thread that waits on a word, or uses an atomic's result, has observed the atomics before it; one that
 * waits has also observed a volatile store. They are then forgotten, so that it may reset the word.
 *
 * A racing read is not yet a fault: its value is marked, and reported if it is used (taint.h). So are stores
 * that race with each other in shared memory, which may be a place for what nobody wants. Where only the
 * memory model objects and present cards do not, the finding is a warning of undefined behaviour. */
#pragma once

#include "validator/simt/instructions/request.h"
#include "validator/simt/watch/order.h"

/* For lane 0, and no bytes yet. */
INLINED Stamp stamp_now(const Machine *machine, const Op *op, AccessKind kind) {
    uint32_t line = op->line <= LATEST_TAGGED_LINE ? (uint32_t)op->line : 0;
    uint32_t narrow = scope_of(machine, op) == SCOPE_BLOCK && kind_is(kind, STRONG_KINDS) ? TAG_NARROW : 0;
    return (Stamp){machine->order.time, thread_of(machine, 0) | (uint32_t)kind << TAG_KIND_SHIFT | narrow |
                                            line << TAG_LINE_SHIFT};
}

INLINED Stamp stamp_for_lane(Stamp stamp, uint32_t lane, uint64_t address, uint32_t size) {
    return (Stamp){stamp.time, stamp.tag | lane | tag_of_bytes(address, size)};
}

INLINED Stamp stamp_as_repeat(Stamp stamp) {
    return (Stamp){stamp.time, (stamp.tag & ~(TAG_KIND | TAG_NARROW)) | ACCESS_REPEAT << TAG_KIND_SHIFT};
}

INLINED Horizon horizon_of(const Machine *machine, bool is_shared) {
    if (is_shared)
        return (Horizon){machine->cluster_blocks > 1 ? machine->order.turn_start : 0,
                         machine->block->barrier_time, 0};
    return (Horizon){machine->order.turn_start, machine->block->barrier_time, machine->order.settled_time};
}

/* Each checks and remembers a lane's access to one word of a located request, and taints it if need be. They
 * are for what the quick tests of history.h leave open. A write is not yet made. */
void races_check_read(Machine *machine, Request *request, uint32_t lane, uint32_t word, Stamp stamp);
void races_check_write(Machine *machine, Request *request, uint32_t lane, uint32_t word, Stamp stamp);

/* Whether a lane knows that a bulk copy is complete, by the time of its stamps. */
bool races_follows_copy(Machine *machine, uint32_t copy, uint32_t lane);

/* For a request of a launch that may overlap with other work. */
void races_check_other_work(Machine *machine, Request *request);
