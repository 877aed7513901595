#include "validator/verdict/costs.h"

#include <math.h>

#include "base/json.h"

/* The model SM. Its memory is that of the best-fed cards, so that waste which would show on any card counts.
 */
#define DRAM_BYTES_PER_CYCLE 12.0
#define INSTRUCTIONS_PER_CYCLE 4.0
#define SECTOR_BYTES 32.0
#define CYCLES_PER_LOADED_LINE 1.5
#define CYCLES_PER_STORED_SECTOR 2.0
#define CYCLES_PER_WASTED_LOADED_SECTOR 0.9
#define CYCLES_PER_WASTED_STORED_SECTOR 3.0 /* L2 must merge each partial sector. */
#define CYCLES_PER_LOCAL_REQUEST 2.0
#define CYCLES_PER_SHARED_ATOMIC 2.0
#define CYCLES_PER_BARRIER 1.0
#define CYCLES_WORTH_AN_SM 65536.0 /* A float32 tile of 128 x 128 outputs, 512 deep. */

double launch_working_blocks(const LaunchRecord *launch) {
    double share = launch->counters ? launch->counters->share : 1;
    return fmax(extent_volume(launch->grid) * fmin(share, 1), 1);
}

double launch_resource(const Profile *profile, const LaunchRecord *launch, const char *name) {
    for (size_t i = 0; i < json_array_size(profile->kernels); i++) {
        const json_t *kernel = json_array_get(profile->kernels, i);
        if (text_is(json_get_text(kernel, "symbol"), launch->symbol))
            return json_get_double(kernel, name, 0);
    }
    return 0;
}

/* A block that was too long to finish stands for the share of the task that it got through. */
static double sampled_scale(const Profile *profile, const LaunchRecord *launch) {
    const SimtCounters *counted = &launch->counters->counters;
    double by_blocks =
        (1 + launch->counters->repeats) * launch_working_blocks(launch) / fmax((double)counted->blocks, 1);
    if (launch->counters->complete)
        return by_blocks;
    double flops = (double)(counted->flops + counted->tensor_flops), bytes = (double)counted->load_bytes;
    /* With atomics, the first block may take the work of all. */
    if (counted->global_atomics > 0)
        by_blocks = 1 + launch->counters->repeats;
    if (compute_weight(profile) > 0 && flops > 0)
        return fmax(by_blocks, profile->work.flops / flops);
    return bytes > 0 ? fmax(by_blocks, profile->work.input_bytes / bytes) : by_blocks;
}

double launch_scale(const Profile *profile, const LaunchRecord *launch) {
    return launch->counters
               ? sampled_scale(profile, launch) * (profile->correction > 0 ? profile->correction : 1)
               : 0;
}

void profile_correct(Profile *profile) {
    const double tolerated = 1.5;
    double correction = profile->launches.tally.steps / fmax(PROFILE_COUNTER(profile, instructions), 1);
    profile->correction = correction > tolerated || correction < 1 / tolerated ? correction : 0;
}

double profile_counter(const Profile *profile, size_t offset) {
    double total = 0;
    for (const LaunchRecord *launch = profile->launches.items;
         launch < profile->launches.items + profile->launches.count; launch++)
        if (launch->counters)
            total += launch_scale(profile, launch) *
                     (double)*(const uint64_t *)((const char *)&launch->counters->counters + offset);
    return total;
}

/* Atomics on one sector take turns across the whole card, so the fewer the outputs, the more SMs wait. */
static double cycles_per_global_atomic(const Profile *profile) {
    double sectors = fmax(profile->work.output_bytes / SECTOR_BYTES, 1);
    return fmax(profile->target->sm_count / sectors, 1);
}

Costs launch_costs(const Profile *profile, const LaunchRecord *launch) {
    if (launch->counters == NULL)
        return (Costs){0};
    double scale = launch_scale(profile, launch);
#define COUNTED(member) (scale * (double)launch->counters->counters.member)
    double block_bytes = SECTOR_BYTES * (COUNTED(block_load_sectors) + COUNTED(block_store_sectors));
    /* The assembler drops most moves, and the counters cannot see the spills that it adds. */
    double spill_bytes = launch_resource(profile, launch, "spill_load_bytes") +
                         launch_resource(profile, launch, "spill_store_bytes");
    double spill_share = spill_bytes / 4 / fmax(launch_resource(profile, launch, "registers"), 1);
    double issued = COUNTED(instructions) - COUNTED(computed[ALU_MOVE]);
    double local_requests = COUNTED(local_requests) + 0.1 * fmin(spill_share, 4) * issued;
    double loads = CYCLES_PER_LOADED_LINE * COUNTED(load_lines) +
                   CYCLES_PER_WASTED_LOADED_SECTOR * (COUNTED(load_sectors) - COUNTED(needed_load_sectors));
    double stores =
        CYCLES_PER_STORED_SECTOR * COUNTED(store_sectors) +
        CYCLES_PER_WASTED_STORED_SECTOR * (COUNTED(store_sectors) - COUNTED(needed_store_sectors));
    return (Costs){
        .on_chip = loads + COUNTED(shared_wavefronts) + COUNTED(shuffles) +
                   CYCLES_PER_LOCAL_REQUEST * local_requests +
                   CYCLES_PER_SHARED_ATOMIC * COUNTED(shared_atomics),
        .l2 = COUNTED(block_load_sectors) + stores +
              cycles_per_global_atomic(profile) * COUNTED(global_atomic_lanes),
        /* Within one launch, L2 serves what several blocks share. */
        .dram = fmin(block_bytes, (1 + launch->counters->repeats) *
                                      (profile->work.input_bytes + profile->work.output_bytes)) /
                DRAM_BYTES_PER_CYCLE,
        .issue = issued / INSTRUCTIONS_PER_CYCLE + CYCLES_PER_BARRIER * COUNTED(barriers),
        .float64 = COUNTED(computed[ALU_FLOAT64]) * profile->target->f64_slowdown / INSTRUCTIONS_PER_CYCLE,
    };
#undef COUNTED
}

Costs profile_costs(const Profile *profile) {
    Costs total = {0};
    for (size_t i = 0; i < profile->launches.count; i++) {
        Costs costs = launch_costs(profile, &profile->launches.items[i]);
        total.on_chip += costs.on_chip;
        total.l2 += costs.l2;
        total.dram += costs.dram;
        total.issue += costs.issue;
        total.float64 += costs.float64;
    }
    return total;
}

static double memory_cycles(const Profile *profile) {
    return (profile->work.input_bytes + profile->work.output_bytes) / DRAM_BYTES_PER_CYCLE;
}

static double compute_cycles(const Profile *profile) {
    static const double flops_per_cycle[ARITHMETIC_COUNT] = {
        [ARITHMETIC_F32] = 256,       [ARITHMETIC_TF32] = 512, [ARITHMETIC_F16] = 1024,
        [ARITHMETIC_F16_SUMS] = 1024, [ARITHMETIC_FP8] = 2048, [ARITHMETIC_INT8] = 2048,
        [ARITHMETIC_FP4] = 4096,
    };
    return profile->work.flops / flops_per_cycle[workload_arithmetic(&profile->work)];
}

double usable_sms(const Profile *profile) {
    double all = profile->target->sm_count;
    double filled = fmin(fmax(compute_cycles(profile) / CYCLES_WORTH_AN_SM, 1), all);
    return all * pow(filled / all, fmin(4 * compute_weight(profile), 1));
}

double launch_cycles(const Profile *profile) {
    return LAUNCH_CYCLES * usable_sms(profile) / profile->target->sm_count;
}

double least_cycles(const Profile *profile) {
    return fmax(fmax(memory_cycles(profile), compute_cycles(profile)), launch_cycles(profile));
}

double compute_weight(const Profile *profile) {
    double balance = fmax(compute_cycles(profile), 1) / fmax(memory_cycles(profile), 1);
    return fmin(fmax((log2(balance) + 2) / 4, 0), 1);
}
