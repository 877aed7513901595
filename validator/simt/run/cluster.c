#include "validator/simt/run/cluster.h"

#include "validator/simt/watch/flags.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"

static const char lifetime_hint[] =
    "Call cluster.sync() before the first access to another block's shared memory, "
    "and again after the last, before any block ends.";

static uint64_t slot_offset(size_t slots) {
    return (uint64_t)slots << SHARED_SLOT_BITS;
}

Block *cluster_owner(const Machine *machine, uint64_t *address) {
    size_t count = machine->program->shared_slot_count, slot = (uint32_t)*address >> SHARED_SLOT_BITS;
    if (slot < count)
        return machine->block;
    if (slot / count > machine->cluster_blocks)
        return NULL;
    *address -= slot_offset(slot / count * count);
    return machine->block->leader->members[slot / count - 1];
}

uint64_t cluster_map_address(Machine *machine, const Op *op, uint64_t address, uint32_t rank) {
    size_t count = machine->program->shared_slot_count;
    if ((machine->cluster_blocks + 1) * count > MOST_SHARED_SLOTS)
        fail_unsupported(machine, GAP_LIMIT, op->line, "The cluster has more than %d shared variables.",
                         MOST_SHARED_SLOTS);
    if (cluster_owner(machine, &address) == NULL || rank == machine->block->rank)
        return address;
    /* An address in no block is harmless until it is used. */
    return rank < machine->cluster_blocks ? address + slot_offset((rank + 1) * count) : SHARED_WINDOW;
}

void cluster_note_visit(Machine *machine, Block *owner, int line, uint32_t lane, bool is_copy) {
    if (!machine->watches)
        return;
    if (owner->live_warps == 0 || owner->leader->cluster_phase == 0)
        fail(machine, "race", line, lifetime_hint,
             "%s uses the shared memory of the block of rank %u, which %s.", name_lane(machine, lane),
             owner->rank, owner->live_warps ? "may not have started" : "has ended");
    if (!is_copy)
        owner->visits[machine->block->rank] = (Visit){
            {machine->block->record, machine->warp->index, lane_bit(lane), machine->order.time}, line};
}

static bool has_learnt_of(Machine *machine, Event event) {
    for (uint32_t lane = 0; lane < WARP_LANES; lane++)
        if (order_of(machine, &(Event){event.record, event.warp, event.lanes, event.time}, lane) !=
            ORDER_NONE)
            return true;
    return false;
}

void cluster_notice_exit(Machine *machine) {
    Block *block = machine->block;
    for (Visit *visit = block->visits;
         machine->cluster_blocks > 1 && visit < block->visits + machine->cluster_blocks; visit++) {
        if (visit->event.lanes != 0 && has_learnt_of(machine, visit->event))
            visit->event.lanes = 0;
        if (visit->event.lanes != 0 && block->live_warps == 0)
            fail(machine, "race", visit->line, lifetime_hint,
                 "%s uses the shared memory of the block of rank %u, which may have ended by then.",
                 name_thread(machine, machine->workspace->records[visit->event.record].id,
                             visit->event.warp * WARP_LANES + lowest_lane(visit->event.lanes)),
                 block->rank);
    }
}

/* The barrier orders like an mbarrier in the first block, at an address that no variable has. */
static uint64_t barrier_address(const Machine *machine) {
    return SHARED_WINDOW + slot_offset(machine->program->shared_slot_count + NULL_SHARED_SLOT);
}

static void complete_if_all_arrived(Machine *machine) {
    Block *leader = machine->block->leader;
    for (uint32_t rank = 0; rank < machine->cluster_blocks; rank++)
        FOR_EACH_LANE (index, leader->members[rank]->live_warps)
            if (leader->members[rank]->warps[index]->live &
                ~leader->members[rank]->warps[index]->at_cluster_barrier)
                return;
    for (uint32_t rank = 0; rank < machine->cluster_blocks; rank++)
        FOR_EACH_LANE (index, leader->members[rank]->live_warps)
            leader->members[rank]->warps[index]->at_cluster_barrier = 0;
    leader->cluster_phase++;
    machine->changes++;
    mbarrier_order_complete_phase(machine, barrier_address(machine));
}

void cluster_arrive(Machine *machine, const Op *op) {
    mbarrier_order_arrive(machine, op, barrier_address(machine), machine->lanes);
    machine->warp->at_cluster_barrier |= machine->lanes;
    complete_if_all_arrived(machine);
}

/* The last thread that was awaited may have exited instead. */
bool cluster_wait(Machine *machine, const Op *op) {
    if (machine->warp->at_cluster_barrier & machine->lanes)
        complete_if_all_arrived(machine);
    if (machine->warp->at_cluster_barrier & machine->lanes)
        return false;
    mbarrier_order_wait(machine, op, barrier_address(machine), machine->lanes);
    return true;
}

bool cluster_has_ended(const Block *block) {
    Block *const *members = block->leader->members;
    for (size_t rank = 0; rank < MOST_CLUSTER_BLOCKS && members[rank]; rank++)
        if (members[rank]->live_warps != 0)
            return false;
    return true;
}
