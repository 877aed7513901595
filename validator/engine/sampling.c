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

SimtStatus sample_for_counters(const Sampling *sampling, LaunchCounters *counted) {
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
