/* Happens-before, after the PTX memory model: which accesses does synchronisation put before a thread's next?
 *
 * One logical time serves the launch, and advances at every act of synchronisation. An access is an Event: a
 * thread and a time. The invariant is that an event comes before a thread exactly when one of these holds:
 *
 *   - it is the thread's own;
 *   - it is its block's, and earlier than the block's last full barrier;
 *   - it is its warp's, and earlier than the last __syncwarp of all lanes;
 *   - the thread's vector clock knows it.
 *
 * Most kernels need only the first three, and never make a clock. Clocks pass between threads at barriers,
 * and through flags (flags.h): a fence or a release takes a snapshot of what the thread knows, a write to a
 * flag leaves the snapshot there, a read of the flag sees it, and a fence or an acquire makes it known. Each
 * step reaches only the threads in its scope. A barrier between a fence and its flag, or a flag and its
 * fence, does not break the chain, as CUDA's own samples rely on.
 *
 * A bulk copy is no thread's access: it comes before those who have learnt of its completion. Exited threads
 * count as having reached their block's next barrier, and any __syncwarp that names them. */
#pragma once

#include "validator/simt/run/machine.h"

typedef enum {
    ORDER_NONE,
    ORDER_LOOSE, /* Only if lanes that meet at a shuffle, a vote or a matrix instruction are ordered by it. */
    ORDER_SEEN,  /* The thread has seen a flag that tells of it, but no fence or acquire has followed. */
    ORDER_FULL,
} Order;

/* How an event stands to the next access of a running lane. Leaves in it the lanes for which it is no
 * better. */
Order order_of(Machine *machine, Event *event, uint32_t lane);

/* The same for what a whole warp did at once, so that any of its lanes can vouch for it. */
Order order_of_collective(Machine *machine, Event event, uint32_t lane);

/* Whether a fence.proxy.async lies between the two. */
bool order_is_proxied(const Machine *machine, Event event, uint32_t lane);

/* The record of the block that ran at this time. */
uint32_t order_record_at(const Machine *machine, uint32_t time);

/* A cluster counts as the device, or as the block in a launch that has none. */
INLINED Scope scope_of(const Machine *machine, const Op *op) {
    if (op->scope == SCOPE_CLUSTER)
        return machine->cluster_blocks > 1 ? SCOPE_DEVICE : SCOPE_BLOCK;
    return op->scope;
}

/* The course of a launch. */

void order_begin_launch(Machine *machine);
void order_end_launch(Machine *machine);
void order_start_block(Machine *machine, Block *block);
void order_start_turn(Machine *machine, Block *block);
void order_end_block(Machine *machine, const Block *block);

/* Gives the new time. */
uint32_t order_tick(Machine *machine);

/* A number in the clocks for something that acts by itself. */
uint32_t order_new_record(Machine *machine, const Block *block);

/* Synchronisation by the running block, warp or lanes. It does nothing unless the machine watches. */

void order_full_barrier(Machine *machine);
void order_sync_lanes(Machine *machine, Lanes lanes);
void order_meet_lanes(Machine *machine, Lanes lanes);
void order_fence(Machine *machine, const Op *op);
void order_proxy_fence(Machine *machine);

/* A named barrier: each warp arrives, and those that `waited` learn what all knew. Arriving fails when the
 * warp could as well have been counted in the barrier's last use. */
void order_arrive(Machine *machine, const Op *op, uint32_t id, bool waits);
void order_complete_barrier(Machine *machine, uint32_t id, uint32_t waited, bool is_full);

/* griddepcontrol.wait, and whether a lane comes after one. */
void order_await_primary(Machine *machine);
bool order_follows_primary(Machine *machine, uint32_t lane);

/* Bulk copies. Beginning one gives the time of its stamps. */

uint32_t order_begin_copy(Machine *machine, uint32_t lane);
BulkCopy *order_copy(const Machine *machine, uint32_t stamp_time);

/* For flags.c. A View may be swept away by the next act of synchronisation unless a flag or a lane holds it.
 */

void order_tidy(Machine *machine);
View view_join(Machine *machine, View left, View right);
LaneOrders *order_lanes(Machine *machine, Warp *warp);

/* What a write to a flag by these lanes hands to each scope. */
void order_release(Machine *machine, const Op *op, Lanes lanes, View released[SCOPE_COUNT]);

/* The lanes have read a flag, which held these for their block and for the device. */
void order_observe(Machine *machine, const Op *op, Lanes lanes, const View seen[SCOPE_COUNT]);
