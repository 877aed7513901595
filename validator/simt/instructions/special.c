/* Special registers. The clocks count steps, so that a run gives the same results on any machine. */
#include <string.h>

#include "validator/simt/instructions/instructions.h"
#include "validator/simt/watch/report.h"

typedef enum {
    THREAD_X,
    THREAD_Y,
    THREAD_Z,
    THREADS_X,
    THREADS_Y,
    THREADS_Z,
    BLOCK_X,
    BLOCK_Y,
    BLOCK_Z,
    BLOCKS_X,
    BLOCKS_Y,
    BLOCKS_Z,
    CLUSTER_X,
    CLUSTER_Y,
    CLUSTER_Z,
    CLUSTERS_X,
    CLUSTERS_Y,
    CLUSTERS_Z,
    MEMBER_X, /* A block's place in its cluster. */
    MEMBER_Y,
    MEMBER_Z,
    MEMBERS_X,
    MEMBERS_Y,
    MEMBERS_Z,
    RANK,
    RANKS,
    HAS_CLUSTERS,
    LANE,
    LANES_EQUAL,
    LANES_BELOW,
    LANES_UP_TO,
    LANES_FROM,
    LANES_ABOVE,
    WARP,
    WARPS,
    SM,
    SMS,
    ZERO,
    LAUNCH,
    DYNAMIC_SHARED_BYTES,
    RESERVED_SHARED_START,
    GRID_WORKSPACE_HIGH,
    GRID_WORKSPACE_LOW,
    CLOCK,
    CLOCK_HIGH,
} Special;

static const struct {
    const char *name;
    Special special;
    uint8_t bits;
} specials[] = {
    {"%tid.x", THREAD_X, 32},
    {"%tid.y", THREAD_Y, 32},
    {"%tid.z", THREAD_Z, 32},
    {"%ntid.x", THREADS_X, 32},
    {"%ntid.y", THREADS_Y, 32},
    {"%ntid.z", THREADS_Z, 32},
    {"%ctaid.x", BLOCK_X, 32},
    {"%ctaid.y", BLOCK_Y, 32},
    {"%ctaid.z", BLOCK_Z, 32},
    {"%nctaid.x", BLOCKS_X, 32},
    {"%nctaid.y", BLOCKS_Y, 32},
    {"%nctaid.z", BLOCKS_Z, 32},
    {"%clusterid.x", CLUSTER_X, 32},
    {"%clusterid.y", CLUSTER_Y, 32},
    {"%clusterid.z", CLUSTER_Z, 32},
    {"%nclusterid.x", CLUSTERS_X, 32},
    {"%nclusterid.y", CLUSTERS_Y, 32},
    {"%nclusterid.z", CLUSTERS_Z, 32},
    {"%cluster_ctaid.x", MEMBER_X, 32},
    {"%cluster_ctaid.y", MEMBER_Y, 32},
    {"%cluster_ctaid.z", MEMBER_Z, 32},
    {"%cluster_nctaid.x", MEMBERS_X, 32},
    {"%cluster_nctaid.y", MEMBERS_Y, 32},
    {"%cluster_nctaid.z", MEMBERS_Z, 32},
    {"%cluster_ctarank", RANK, 32},
    {"%cluster_nctarank", RANKS, 32},
    {"%is_explicit_cluster", HAS_CLUSTERS, 1},
    {"%laneid", LANE, 32},
    {"%lanemask_eq", LANES_EQUAL, 32},
    {"%lanemask_lt", LANES_BELOW, 32},
    {"%lanemask_le", LANES_UP_TO, 32},
    {"%lanemask_ge", LANES_FROM, 32},
    {"%lanemask_gt", LANES_ABOVE, 32},
    {"%warpid", WARP, 32},
    {"%nwarpid", WARPS, 32},
    {"%smid", SM, 32},
    {"%nsmid", SMS, 32},
    {"%current_graph_exec", ZERO, 64},
    {"%gridid", LAUNCH, 64},
    {"%dynamic_smem_size", DYNAMIC_SHARED_BYTES, 32},
    {"%reserved_smem_offset_1", RESERVED_SHARED_START, 32},
    {"%envreg0", ZERO, 32},
    {"%envreg1", GRID_WORKSPACE_HIGH, 32},
    {"%envreg2", GRID_WORKSPACE_LOW, 32},
    {"%clock", CLOCK, 32},
    {"%clock_hi", CLOCK_HIGH, 32},
    {"%clock64", CLOCK, 64},
    {"%globaltimer", CLOCK, 64},
    {"%globaltimer_lo", CLOCK, 32},
    {"%globaltimer_hi", CLOCK_HIGH, 32},
};

bool special_slot(const char *name, Slot *slot) {
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (strcmp(specials[i].name, name) == 0) {
            *slot = (Slot){.index = specials[i].special, .bank = BANK_SPECIAL, .bits = specials[i].bits};
            return true;
        }
    }
    return false;
}

static uint32_t lane_value(Special special, uint32_t lane) {
    Lanes own = lane_bit(lane), below = own - 1;
    const uint32_t values[] = {lane, own, below, below | own, ~below, ~(below | own)};
    return values[special - LANE];
}

static uint64_t read_clock(Machine *machine) {
    machine->read_clock = true;
    note_poll(machine, 0, 0);
    return machine->first_steps - machine->steps + machine->skipped_cycles;
}

static uint32_t count_sms(const SimtLaunch *launch) {
    return launch->sm_count ? launch->sm_count : 1;
}

/* Blocks are dealt out to the SMs in turn, so a large grid has blocks that share one, as on a card. */
static uint64_t sm_of_block(const Machine *machine) {
    const uint32_t *id = machine->block->id, *grid = machine->launch->grid;
    return (id[0] + grid[0] * (id[1] + (uint64_t)grid[1] * id[2])) % count_sms(machine->launch);
}

static uint64_t uniform_value(Machine *machine, Special special) {
    const SimtLaunch *launch = machine->launch;
    switch (special) {
    case THREADS_X ... THREADS_Z:
        return launch->block[special - THREADS_X];
    case BLOCK_X ... BLOCK_Z:
        return machine->block->id[special - BLOCK_X];
    case BLOCKS_X ... BLOCKS_Z:
        return launch->grid[special - BLOCKS_X];
    case CLUSTER_X ... CLUSTER_Z:
        return machine->block->id[special - CLUSTER_X] / machine->cluster[special - CLUSTER_X];
    case CLUSTERS_X ... CLUSTERS_Z:
        return launch->grid[special - CLUSTERS_X] / machine->cluster[special - CLUSTERS_X];
    case MEMBER_X ... MEMBER_Z:
        return machine->block->id[special - MEMBER_X] % machine->cluster[special - MEMBER_X];
    case MEMBERS_X ... MEMBERS_Z:
        return machine->cluster[special - MEMBERS_X];
    case RANK:
        return machine->block->rank;
    case RANKS:
        return machine->cluster_blocks;
    case WARP:
        return machine->warp->index;
    case WARPS:
        return MOST_WARPS;
    case SM:
        return sm_of_block(machine);
    case SMS:
        return count_sms(launch);
    case LAUNCH:
        return machine->memory->launches;
    case DYNAMIC_SHARED_BYTES:
        return launch->shared_bytes;
    case RESERVED_SHARED_START:
        return shared_slot_address(RESERVED_SHARED_SLOT);
    case GRID_WORKSPACE_HIGH:
        return machine->grid_workspace >> 32;
    case GRID_WORKSPACE_LOW:
        return machine->grid_workspace;
    case CLOCK:
        return read_clock(machine);
    case CLOCK_HIGH:
        return read_clock(machine) >> 32;
    default:
        return 0;
    }
}

void special_fill(Machine *machine, Slot slot, Row *row) {
    Special special = slot.index;
    if (slot.bank == BANK_STACK) {
        row_fill(row, 64, machine->stack_address + machine->frame->stack_start + slot.index);
    } else if (machine->launch == NULL) {
        fail_unsupported(machine, GAP_FEATURE, 0, "Host code reads a register that only kernels have.");
    } else if (special <= THREAD_Z) {
        memcpy(row->u32, machine->workspace->thread_ids[special][machine->warp->index].u32, sizeof row->u32);
    } else if (special == HAS_CLUSTERS) {
        row->predicate =
            machine->launch->cluster[0] || machine->launch->kernel->required_cluster[0] ? ALL_LANES : 0;
    } else if (special >= LANE && special <= LANES_ABOVE) {
        for (uint32_t lane = 0; lane < WARP_LANES; lane++)
            row->u32[lane] = lane_value(special, lane);
    } else {
        row_fill(row, slot.bits, uniform_value(machine, special));
    }
}
