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
    VALUE_STEPS = 12 * 1000 * 1000,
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

/* The last block, the first, and then golden-ratio steps, which spread evenly and never come to a block
 * twice. */
static SimtStatus run_block(const Sampling *sampling, uint64_t turn, uint64_t most_steps,
                            SimtCounters *counters) {
    uint64_t last = launch_blocks(sampling->launch) - 1;
    uint64_t stride = (uint64_t)(0.6180339887 * (double)last);
    while (common_divisor(last, stride) != 1)
        stride++;
    sampling->launch->only_block =
        turn == 0 ? last : (uint64_t)((unsigned __int128)(turn - 1) * stride % last);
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
        SimtStatus status = run_block(sampling, turn, idle_steps, NULL);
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

SimtStatus sample_for_values(const Sampling *sampling, uint64_t secret, SimtCounters *counted) {
    SimtLaunch *launch = sampling->launch;
    bool has_clusters = launch->cluster[0] || launch->kernel->required_cluster[0];
    uint64_t depth = !has_clusters && launch->grid[2] <= MOST_JOINED_DEPTH ? launch->grid[2] : 1;
    uint64_t columns = launch_blocks(launch) / depth, stride = (uint64_t)(0.6180339887 * (double)columns) + 1;
    while (common_divisor(columns, stride) != 1)
        stride++;
    uint64_t before = *sampling->steps, *steps = sampling->steps;
    if (launch->cooperative)
        return simt_launch(sampling->program, launch, steps, counted, sampling->findings);
    SimtStatus status = SIMT_FINISHED;
    for (uint64_t turn = 0; turn < columns && status == SIMT_FINISHED && before - *steps < VALUE_STEPS;
         turn++) {
        uint64_t column = (uint64_t)(((unsigned __int128)turn * stride + secret % columns) % columns);
        for (uint64_t z = 0; z < depth && status == SIMT_FINISHED; z++) {
            launch->only_block = z * columns + column;
            launch->sampled_blocks = 1;
            status = simt_launch(sampling->program, launch, steps, counted, sampling->findings);
        }
        /* A cluster would come up once for each of its blocks. */
        if (has_clusters)
            break;
    }
    return status;
}
