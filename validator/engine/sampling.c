#include "validator/engine/sampling.h"

#include <math.h>

enum {
    BLOCKS_TOGETHER = 4, /* In one launch, so that races between them show. */
    LAUNCH_STEPS = 400 * 1000,
    LIGHT_BLOCK_STEPS = 8000,
    LIGHT_BLOCKS = 8,
    SURVEY_STEPS = 120 * 1000,
    SURVEYED_BLOCKS = 256,
    /* A block that takes more than this for each warp is not returning at once. */
    IDLE_WARP_STEPS = 150,
    /* A sample for values goes on until it has all of these, or the whole grid. */
    VALUE_STEPS = 1000 * 1000,
    VALUE_BLOCKS = 8,
    VALUE_COLUMNS = 3,
    /* A block that takes more is doing the others' work too. */
    LONGEST_VALUE_BLOCK_STEPS = 12 * 1000 * 1000,
    MOST_JOINED_DEPTH = 64,
};

uint64_t launch_blocks(const SimtLaunch *launch) {
    return (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

uint64_t launch_warps_per_block(const SimtLaunch *launch) {
    return ((uint64_t)launch->block[0] * launch->block[1] * launch->block[2] + WARP_LANES - 1) / WARP_LANES;
}

static SimtStatus run_blocks(const Sampling *sampling, uint32_t count, uint64_t most_steps,
                             SimtCounters *counters) {
    SimtLaunch *launch = sampling->launch;
    launch->sampled_blocks = count;
    launch->after_sampling |= launch_blocks(launch) > count;
    uint64_t allowed = *sampling->steps < most_steps ? *sampling->steps : most_steps;
    uint64_t left = allowed;
    SimtStatus status = simt_launch(sampling->program, launch, &left, counters, sampling->findings);
    *sampling->steps -= allowed - left;
    return status;
}

static uint64_t common_divisor(uint64_t left, uint64_t right) {
    return right == 0 ? left : common_divisor(right, left % right);
}

/* Golden-ratio steps below `count`, which spread evenly and never come to a number twice. */
static uint64_t spread_out(uint64_t turn, uint64_t count) {
    uint64_t stride = (uint64_t)(0.6180339887 * (double)count);
    while (common_divisor(count, stride) != 1)
        stride++;
    return (uint64_t)((unsigned __int128)turn * stride % count);
}

/* The last block, the first, and then others. */
static SimtStatus run_block(const Sampling *sampling, uint64_t turn, uint64_t most_steps,
                            SimtCounters *counters) {
    uint64_t last = launch_blocks(sampling->launch) - 1;
    sampling->launch->only_block = turn == 0 ? last : spread_out(turn - 1, last);
    return run_blocks(sampling, 1, most_steps, counters);
}

static bool is_sound(SimtStatus status) {
    return status == SIMT_FINISHED || status == SIMT_OUT_OF_STEPS;
}

SimtStatus sample_for_hazards(const Sampling *sampling, LaunchCounters *counted) {
    *counted = (LaunchCounters){.share = 1};
    return run_blocks(sampling, BLOCKS_TOGETHER, LAUNCH_STEPS, &counted->counters);
}

/* Blocks that were dropped are not counted, and with atomics blocks may share out the work as they come. */
double most_stored(const SimtLaunch *launch, const SimtCounters *sample) {
    double blocks = (double)launch_blocks(launch);
    if (sample->global_atomics > 0 || (double)sample->blocks < fmin(blocks, BLOCKS_TOGETHER))
        return INFINITY;
    return blocks * (double)sample->most_block_store_bytes;
}

/* A block that is dropped, as one is whose work comes from a counter, has not shown that it is idle. */
static SimtStatus start_block(const Sampling *sampling, uint64_t turn, uint64_t steps) {
    SimtCounters counted = {0};
    SimtStatus status = run_block(sampling, turn, steps, &counted);
    if (status != SIMT_FINISHED || counted.blocks > 0)
        return status;
    SimtLaunch launch = *sampling->launch;
    launch.is_credulous = true;
    Findings ignored = {.arena = sampling->findings->arena};
    status = run_block(&(Sampling){sampling->program, &launch, sampling->steps, &ignored}, turn, steps, NULL);
    return is_sound(status) ? status : SIMT_OUT_OF_STEPS;
}

/* Grids are often several times too large, with the surplus blocks returning at once. Starting many blocks,
 * and finishing none, finds the share that works. */
static SimtStatus survey(const Sampling *sampling, LaunchCounters *counted) {
    uint64_t idle_steps = IDLE_WARP_STEPS * launch_warps_per_block(sampling->launch);
    uint64_t before = *sampling->steps;
    uint64_t turn = 2;
    uint64_t working = 1;
    for (; turn < SURVEYED_BLOCKS && turn < launch_blocks(sampling->launch); turn++) {
        if (before - *sampling->steps > SURVEY_STEPS || *sampling->steps < idle_steps)
            break;
        SimtStatus status = start_block(sampling, turn, idle_steps);
        if (!is_sound(status))
            return status;
        working += status == SIMT_OUT_OF_STEPS;
    }
    counted->share = (double)working / (double)(turn - 1);
    return SIMT_OUT_OF_STEPS;
}

static SimtStatus count_blocks(const Sampling *sampling, LaunchCounters *counted) {
    *counted = (LaunchCounters){.share = 1};
    uint64_t blocks = launch_blocks(sampling->launch);
    uint64_t before = *sampling->steps;
    SimtStatus status = blocks <= BLOCKS_TOGETHER
                            ? run_blocks(sampling, BLOCKS_TOGETHER, LAUNCH_STEPS, &counted->counters)
                            : run_block(sampling, 1, LAUNCH_STEPS, &counted->counters);
    counted->complete = status == SIMT_FINISHED;
    uint64_t first_steps = before - *sampling->steps;
    if (blocks <= BLOCKS_TOGETHER || !is_sound(status))
        return status;
    /* The last block is often partial, so it is run for its hazards and not counted. */
    status = run_block(sampling, 0, LAUNCH_STEPS - first_steps, NULL);
    if (first_steps > LIGHT_BLOCK_STEPS)
        return is_sound(status) ? survey(sampling, counted) : status;
    for (uint64_t turn = 2; turn <= LIGHT_BLOCKS && turn < blocks && is_sound(status); turn++)
        status = run_block(sampling, turn, LAUNCH_STEPS / LIGHT_BLOCKS, &counted->counters);
    return status;
}

/* A block is dropped when its course depends on blocks that did not run. It must not escape the counters. */
SimtStatus sample_for_counters(const Sampling *sampling, LaunchCounters *counted) {
    SimtStatus status = count_blocks(sampling, counted);
    if (!is_sound(status) ||
        (counted->counters.blocks > 0 && counted->counters.load_bytes + counted->counters.store_bytes > 0))
        return status;
    SimtLaunch launch = *sampling->launch;
    launch.is_credulous = true;
    LaunchCounters again;
    Findings ignored = {.arena = sampling->findings->arena};
    if (is_sound(count_blocks(&(Sampling){sampling->program, &launch, sampling->steps, &ignored}, &again)))
        *counted = again;
    return status;
}

static uint64_t cluster_blocks(const SimtLaunch *launch) {
    const uint32_t *shape = launch->cluster[0] ? launch->cluster : launch->kernel->required_cluster;
    uint64_t blocks = 1;
    for (size_t axis = 0; axis < 3; axis++)
        blocks *= shape[axis] ? shape[axis] : 1;
    return blocks;
}

/* Runs the block of this number, with its cluster. */
static SimtStatus run_for_values(const Sampling *sampling, uint64_t block, ValueSample *sample,
                                 uint64_t *steps) {
    uint64_t steps_before = *sampling->steps, blocks_before = sample->counters.blocks;
    sampling->launch->only_block = block;
    SimtStatus status = run_blocks(sampling, 1, LONGEST_VALUE_BLOCK_STEPS, &sample->counters);
    *steps = (steps_before - *sampling->steps) / cluster_blocks(sampling->launch);
    sample->longest_steps = *steps > sample->longest_steps ? *steps : sample->longest_steps;
    sample->has_dropped |= sample->counters.blocks == blocks_before;
    return status;
}

static uint64_t column_of_turn(uint64_t turn, uint64_t columns, uint64_t secret) {
    if (turn < 2)
        return turn * (columns - 1);
    return 1 + (spread_out(turn, columns - 2) + secret % (columns - 2)) % (columns - 2);
}

SimtStatus sample_for_values(const Sampling *sampling, uint64_t secret, ValueSample *sample) {
    const SimtLaunch *launch = sampling->launch;
    *sample = (ValueSample){0};
    if (launch->cooperative)
        return SIMT_OUT_OF_STEPS;
    uint64_t together = cluster_blocks(launch), before = *sampling->steps, first_steps = 0;
    uint64_t depth = together == 1 && launch->grid[2] <= MOST_JOINED_DEPTH ? launch->grid[2] : 1;
    uint64_t columns = launch_blocks(launch) / together / depth;
    for (uint64_t turn = 0; turn < columns && !sample->has_dropped; turn++) {
        if (turn >= VALUE_COLUMNS && turn * depth >= VALUE_BLOCKS && before - *sampling->steps >= VALUE_STEPS)
            break;
        for (uint64_t z = 0, steps; z < depth; z++) {
            uint64_t block = (z * columns + column_of_turn(turn, columns, secret)) * together;
            SimtStatus status = run_for_values(sampling, block, sample, &steps);
            if (status != SIMT_FINISHED)
                return status;
            first_steps = block == 0 ? steps : first_steps;
            sample->is_uneven |= steps > 2 * first_steps || (turn != 1 && first_steps > 2 * steps);
        }
    }
    return SIMT_FINISHED;
}
