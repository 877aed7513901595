/* Runs a launch. One cluster, which is mostly one block, is resident at a time, which is fastest
 * and is all that most kernels need. When blocks wait for others, more become resident, up to what the GPU
 * would hold. */
#include <assert.h>
#include <string.h>

#include "validator/simt/run/cluster.h"
#include "validator/simt/watch/counters.h"
#include "validator/simt/watch/footprints.h"
#include "validator/simt/watch/order.h"
#include "validator/simt/watch/report.h"

enum {
    USUAL_RESIDENT_BLOCKS = 4096,
    GRID_WORKSPACE_BYTES = 16,
    /* A sampled block that waits this long waits for a block that did not run. */
    SAMPLE_PATIENCE = 64,
    /* By each cluster. Were the first to take all the work, no race between clusters could show. */
    MOST_CANCELLATIONS = 2,
    CLUSTERS_IN_ORDER = 4,
};

typedef struct {
    Machine machine; /* First, so that it leads back to its grid. */
    SimtCounters *counters;
    uint64_t size, wanted, started; /* Clusters: of the grid, to run, and begun. */
    Block *resident;
    uint64_t resident_count;
    Block **current; /* The link to the block whose turn it is. */
    bool has_waited; /* A block has, for another. */
    Stall stall;
} Grid;

/* After the first few, neighbours change places, ending with the last two. A GPU may do as much, and it shows
 * what no race does: atomics whose results are right only if blocks come in order. */
static uint64_t out_of_order(uint64_t number, uint64_t count) {
    uint64_t from_end = (count - 1 - number) ^ 1;
    bool stays = number < CLUSTERS_IN_ORDER || from_end >= count - CLUSTERS_IN_ORDER;
    return stays ? number : count - 1 - from_end;
}

/* A sample holds the first and the last cluster. The others are spread evenly, and then shifted so that they
 * do not all fall in one column. */
static uint64_t cluster_index(const Grid *grid, uint64_t number) {
    if (grid->wanted == 1)
        return grid->size == 1 ? 0 : grid->machine.launch->only_block / grid->machine.cluster_blocks;
    if (grid->wanted == grid->size)
        return out_of_order(number, grid->size);
    if (number == 0)
        return 0;
    if (number == grid->wanted - 1)
        return grid->size - 1;
    uint64_t spacing = (grid->size - 1) / (grid->wanted - 1);
    return number * spacing + (number * UINT64_C(0x9E3779B97F4A7C15) >> 40) % (spacing / 2 + 1);
}

static void admit(Grid *grid, uint64_t count) {
    Block **end = &grid->resident;
    while (*end)
        end = &(*end)->next;
    for (; count > 0 && grid->started < grid->wanted; count--) {
        uint64_t index = cluster_index(grid, grid->started++);
        Block *const *leader = end;
        grid->resident_count++;
        for (uint32_t rank = 0; rank < grid->machine.cluster_blocks; rank++, end = &(*end)->next)
            block_start(&grid->machine, index, rank, rank == 0 ? NULL : *leader, end);
        (*leader)->runs_backwards = !grid->machine.is_sampled && index + 1 < grid->started;
    }
    grid->stall = (Stall){0};
}

/* In a sample each cluster does only its own work, which its counters then stand for. */
bool grid_cancel_cluster(Machine *machine, uint32_t id[3]) {
    Grid *grid = (Grid *)machine;
    Block *leader = machine->block->leader;
    if (machine->is_sampled || grid->started == grid->wanted ||
        leader->cancelled_clusters == MOST_CANCELLATIONS)
        return false;
    leader->cancelled_clusters++;
    block_place(machine, cluster_index(grid, grid->started++), 0, id);
    return true;
}

static void note_spread(const Grid *grid, const Block *block, SimtSpread *spread) {
    uint64_t pieces = block->tickets > 0 ? block->tickets : 1;
    if (block->steps / pieces > spread->longest_steps)
        spread->longest_steps = block->steps / pieces;
    if (!grid->has_waited && block->counters.sleep_ns > spread->longest_sleep_ns)
        spread->longest_sleep_ns = block->counters.sleep_ns;
}

static void note_ending(const Grid *grid, const Block *block) {
    const SimtLaunch *launch = grid->machine.launch;
    if (launch->spread)
        note_spread(grid, block, launch->spread);
    if (launch->is_credulous && grid->counters && block->live_warps != 0 &&
        grid->machine.status == SIMT_FINISHED)
        counters_add(grid->counters, &block->counters);
}

/* Takes out the cluster whose first block is at the link. */
static void retire(Grid *grid, Block **link) {
    for (const Block *leader = *link; *link && (*link)->leader == leader;) {
        Block *block = *link;
        *link = block->next;
        note_ending(grid, block);
        block_release(&grid->machine, block);
    }
    grid->resident_count--;
    grid->machine.changes++;
}

static void retire_current(Grid *grid) {
    const Block *leader = (*grid->current)->leader;
    if (*grid->current != leader)
        for (grid->current = &grid->resident; *grid->current != leader;)
            grid->current = &(*grid->current)->next;
    retire(grid, grid->current);
}

/* How many more clusters should become resident, when all that are have waited through a pass. */
static uint64_t room_for_more(const Grid *grid) {
    const Machine *machine = &grid->machine;
    const SimtLaunch *launch = machine->launch;
    uint64_t limit = launch->resident_blocks ? launch->resident_blocks : USUAL_RESIDENT_BLOCKS;
    limit = launch->cooperative ? grid->wanted : limit / machine->cluster_blocks;
    uint64_t room = limit > grid->resident_count ? limit - grid->resident_count : 0;
    uint64_t step = grid->resident_count / 2 + 1;
    return grid->started == grid->wanted ? 0 : (room < step ? room : step);
}

/* To spin on the clock is to sleep. A cycle is about half a nanosecond. */
static void count_as_sleep(const Grid *grid, uint64_t cycles) {
    for (Block *block = grid->resident; block && cycles > 0; block = block->next)
        block->counters.sleep_ns += cycles / 2 * (uint64_t)lane_count(block->live_warps);
}

/* Blocks that look as if they wait may only be slow, so more come in only while memory is plentiful, or once
 * it is certain that they are needed. */
static void review_pass(Grid *grid) {
    Machine *machine = &grid->machine;
    bool awaits_others = machine->awaits_others;
    uint64_t cycles_before = machine->skipped_cycles;
    bool is_stuck = is_endless(machine, &grid->stall, grid->resident);
    grid->has_waited |= awaits_others;
    if (!awaits_others)
        count_as_sleep(grid, machine->skipped_cycles - cycles_before);
    bool is_plentiful = machine->memory->used < machine->memory->limit / 4;
    bool is_partial = machine->is_sampled || machine->launch->after_sampling;
    if (awaits_others && room_for_more(grid) > 0 && (is_stuck || is_plentiful)) {
        admit(grid, room_for_more(grid));
    } else if (awaits_others && is_partial && (is_stuck || grid->stall.idle_passes > SAMPLE_PATIENCE)) {
        while (grid->resident)
            retire(grid, &grid->resident);
    } else if (is_stuck) {
        machine->has_waiting_blocks = grid->started < grid->wanted;
        fail_endless(machine, &grid->stall);
    }
}

/* A rehearsal is over once a block has ended and made room for another, and it must leave memory to spare. */
static bool has_shown_enough(const Grid *grid) {
    const SimtMemory *memory = grid->machine.memory;
    return grid->resident_count < grid->started || memory->used > memory->limit / 4;
}

static void take_turn(Grid *grid, Block *block) {
    grid->machine.counters = grid->counters ? &block->counters : NULL;
    uint64_t before = grid->machine.steps;
    block_take_turn(&grid->machine, block);
    block->steps += before - grid->machine.steps;
    if (block->live_warps == 0 && grid->counters)
        counters_add(grid->counters, &block->counters);
}

/* Goes on from `grid->current`, so it can resume after a block is dropped. */
static void run_blocks(Grid *grid) {
    Machine *machine = &grid->machine;
    for (;; grid->current = &grid->resident) {
        while (*grid->current) {
            Block *block = *grid->current;
            if (block->live_warps != 0)
                take_turn(grid, block);
            if (cluster_has_ended(block))
                retire_current(grid);
            else
                grid->current = &block->next;
        }
        if (machine->memory->is_rehearsing && has_shown_enough(grid))
            return;
        if (grid->resident)
            review_pass(grid);
        else if (grid->started < grid->wanted)
            admit(grid, 1);
        else
            return;
        machine->awaits_others = machine->awaits_mbarrier = false;
    }
}

static void number_threads(Workspace *workspace, const uint32_t shape[3]) {
    if (memcmp(workspace->thread_ids_shape, shape, sizeof workspace->thread_ids_shape) == 0)
        return;
    memcpy(workspace->thread_ids_shape, shape, sizeof workspace->thread_ids_shape);
    for (uint32_t thread = 0; thread < shape[0] * shape[1] * shape[2]; thread++) {
        uint32_t ids[] = {thread % shape[0], thread / shape[0] % shape[1], thread / shape[0] / shape[1]};
        for (size_t axis = 0; axis < 3; axis++)
            workspace->thread_ids[axis][thread / WARP_LANES].u32[thread % WARP_LANES] = ids[axis];
    }
}

static void prepare(Grid *grid) {
    Machine *machine = &grid->machine;
    const SimtLaunch *launch = machine->launch;
    uint64_t threads = (uint64_t)launch->block[0] * launch->block[1];
    threads *= threads <= MOST_THREADS ? launch->block[2] : 1;
    if (threads == 0 || threads > MOST_THREADS || launch->shared_bytes > LARGEST_SHARED_VARIABLE ||
        !launch->kernel->is_defined || machine->cluster_blocks == 0)
        fail_unsupported(machine, GAP_LIMIT, 0, "The CPU engine cannot hold this launch.");
    number_threads(machine->workspace, launch->block);
    if (!launch->cooperative)
        return;
    static const uint8_t zeros[GRID_WORKSPACE_BYTES];
    SimtRegion region = {.name = "the grid's barrier", .size = sizeof zeros};
    machine->grid_workspace = simt_allocate(machine->memory, &region);
    if (!simt_write(machine->memory, machine->grid_workspace, zeros, sizeof zeros))
        fail_out_of_memory(machine);
}

/* Apart from its caller, so that what a halt leaves in `grid` is well defined. */
__attribute__((noinline)) static void run_grid(Grid *grid) {
    if (setjmp(grid->machine.halt) == 0)
        prepare(grid);
    else if (grid->machine.status == SIMT_FINISHED)
        retire_current(grid);
    else
        return;
    run_blocks(grid);
}

/* Gives how many clusters the grid has. A shape that cannot be run leaves no blocks in a cluster. */
static uint64_t divide_into_clusters(Machine *machine) {
    const SimtLaunch *launch = machine->launch;
    const uint32_t *asked = launch->cluster[0] ? launch->cluster : launch->kernel->required_cluster;
    uint64_t count = 1, blocks = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        uint32_t side = machine->cluster[axis] = asked[axis] ? asked[axis] : 1;
        count *= launch->grid[axis] / side;
        blocks *= side <= MOST_CLUSTER_BLOCKS && launch->grid[axis] % side == 0 ? side : 0;
    }
    machine->cluster_blocks = blocks <= MOST_CLUSTER_BLOCKS ? (uint32_t)blocks : 0;
    return count;
}

/* Two clusters at the least show the races between clusters. */
static uint64_t clusters_to_run(const Machine *machine, uint64_t count) {
    uint64_t sample = machine->launch->sampled_blocks;
    if (sample > 2 && machine->cluster_blocks > 1)
        sample = sample / machine->cluster_blocks > 2 ? sample / machine->cluster_blocks : 2;
    return sample != 0 && sample < count ? sample : count;
}

/* What unfinished blocks did counts too. Their threads may yet have had work to do. */
static void count_unfinished(const Grid *grid) {
    for (Block *block = grid->resident; block; block = block->next) {
        block->counters.idle_threads = 0;
        if (block->live_warps != 0)
            counters_add(grid->counters, &block->counters);
    }
}

SimtStatus simt_launch(SimtProgram *program, const SimtLaunch *launch, uint64_t *steps,
                       SimtCounters *counters, Findings *findings) {
    assert(!program->is_host);
    Grid grid = {.counters = launch->trusted ? NULL : counters, .current = &grid.resident};
    Machine *machine = &grid.machine;
    machine_begin(machine, program, *steps, findings);
    machine->launch = launch;
    grid.size = divide_into_clusters(machine);
    grid.wanted = clusters_to_run(machine, grid.size);
    machine->watches = !launch->trusted;
    machine->is_sampled = grid.wanted < grid.size;
    program->memory->launches++;
    machine->resident = &grid.resident;
    footprints_begin_work(program->memory, &launch->order);
    order_begin_launch(machine);
    run_grid(&grid);
    report_warnings(machine);
    if (grid.counters && machine->status == SIMT_OUT_OF_STEPS)
        count_unfinished(&grid);
    while (grid.resident)
        retire(&grid, &grid.resident);
    simt_release(program->memory, machine->grid_workspace);
    order_end_launch(machine);
    memory_end_launch(program->memory);
    *steps = machine->steps;
    return machine->status;
}

SimtStatus simt_rehearse_residency(SimtProgram *program, const SimtLaunch *launch, uint64_t steps,
                                   Findings *findings) {
    SimtLaunch whole = *launch;
    whole.sampled_blocks = 0;
    whole.order = (WorkOrder){0};
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    if (blocks <= launch->resident_blocks || launch->cooperative || !launch->kernel->is_defined ||
        !program_code(program, launch->kernel)->waits_on_memory)
        return SIMT_FINISHED;
    Findings found = {.arena = findings->arena, .stage = findings->stage};
    memory_begin_rehearsal(program->memory);
    SimtStatus status = simt_launch(program, &whole, &steps, NULL, &found);
    memory_end_rehearsal(program->memory);
    if (status != SIMT_ENDLESS)
        return SIMT_FINISHED;
    findings_add_all(findings, &found);
    return status;
}
