#include "validator/simt/run/machine.h"

#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/run/cluster.h"
#include "validator/simt/watch/order.h"

static Block *take_block(Machine *machine) {
    Block *block = machine->workspace->spare_blocks;
    SharedArea *shared;
    if (block) {
        machine->workspace->spare_blocks = block->next;
        shared = block->shared;
    } else {
        block = machine_allocate(machine, 1, sizeof *block);
        shared = machine_allocate(machine, machine->program->shared_slot_count, sizeof *shared);
    }
    *block = (Block){
        .serial = ++machine->memory->blocks, .named_barriers = block->named_barriers, .shared = shared};
    return block;
}

static Warp *take_warp(Machine *machine) {
    Warp *warp = machine->workspace->spare_warps;
    if (warp == NULL)
        return machine_allocate(machine, 1, sizeof *warp);
    machine->workspace->spare_warps = warp->next_spare;
    return warp;
}

void block_place(const Machine *machine, uint64_t cluster_index, uint32_t rank, uint32_t id[3]) {
    for (size_t axis = 0; axis < 3; axis++) {
        uint32_t side = machine->cluster[axis], clusters = machine->launch->grid[axis] / side;
        id[axis] = (uint32_t)(cluster_index % clusters) * side + rank % side;
        cluster_index /= clusters;
        rank /= side;
    }
}

void block_start(Machine *machine, uint64_t cluster_index, uint32_t rank, Block *leader, Block **place) {
    const SimtLaunch *launch = machine->launch;
    Block *block = machine->block = *place = take_block(machine);
    block->rank = rank;
    block->leader = leader ? leader : block;
    block->leader->members[rank] = block;
    block_place(machine, cluster_index, rank, block->id);
    order_start_block(machine, block);
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    for (uint32_t i = 0; i * WARP_LANES < threads; i++) {
        uint32_t left = threads - i * WARP_LANES;
        block->warps[i] = take_warp(machine);
        block->warps[i]->index = i;
        block->live_warps |= UINT32_C(1) << i;
        warp_start(machine, block->warps[i], launch->kernel,
                   left < WARP_LANES ? lane_bit(left) - 1 : ALL_LANES);
    }
    block->all_warps = block->live_warps;
    block->counters.blocks = 1;
    block->counters.threads = block->counters.idle_threads = threads;
}

static void end_warp(Machine *machine, Block *block, const Warp *warp) {
    block->live_warps &= ~(UINT32_C(1) << warp->index);
    block->counters.idle_threads -= lane_count(warp->busy);
    bulk_notice_exit(machine);
    cluster_notice_exit(machine);
    barrier_notice_exit(machine);
}

void block_take_turn(Machine *machine, Block *block) {
    order_start_turn(machine, block);
    machine->block = block;
    machine->turn_is_over = false;
    while (block->live_warps != 0 && !machine->turn_is_over) {
        bool has_run = false;
        for (uint32_t rest = block->live_warps; rest != 0;) {
            Warp *warp = block->warps[block->runs_backwards ? highest_lane(rest) : lowest_lane(rest)];
            rest &= ~lane_bit(warp->index);
            if (warp->is_at_barrier)
                continue;
            has_run = true;
            warp_run(machine, warp);
            if (warp->live == 0)
                end_warp(machine, block, warp);
        }
        if (!has_run)
            fail_barrier_deadlock(machine);
    }
}

void block_release(Machine *machine, Block *block) {
    Workspace *workspace = machine->workspace;
    order_end_block(machine, block);
    for (size_t i = MOST_WARPS; i-- > 0;) {
        Warp *warp = block->warps[i];
        if (warp == NULL)
            continue;
        warp_abandon(warp);
        warp->next_spare = workspace->spare_warps;
        workspace->spare_warps = warp;
    }
    block->next = workspace->spare_blocks;
    workspace->spare_blocks = block;
}
