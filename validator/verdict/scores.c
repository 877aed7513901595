#include "validator/verdict/scores.h"

#include <math.h>

#include "base/arena.h"
#include "base/json.h"
#include "validator/verdict/costs.h"

enum {
    WARP_THREADS = 32
};

/* Passing every case that was run is not worth 1 to a kernel with a hazard. */
#define MOST_CORRECTNESS_WHEN_WRONG 0.9

/* How many doublings over the least possible cost would bring a score to 0. A streaming kernel is wasteful at
 * a few times the least, where a sound tiled matmul still is at eight times. */
#define STREAMING_DOUBLINGS 2.5
#define COMPUTING_DOUBLINGS 7.5
/* Below this a score only nears 0, so that the wasteful still outranks the ruinous. */
#define TAIL_SCORE 0.25

typedef struct {
    double value; /* NaN when it was not measured. */
    json_t *measurements, *reasons;
} Score;

static Score new_score(void) {
    return (Score){.value = NAN, .measurements = json_object(), .reasons = json_array()};
}

static double measure(Score *score, const char *name, double value) {
    json_object_set_new(score->measurements, name, json_rounded(value, 3));
    return value;
}

__attribute__((format(printf, 2, 3))) static void explain(Score *score, const char *format, ...) {
    SCOPED_ARENA(arena);
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(score->reasons, json_from_string(arena_vformat(&arena, format, arguments)));
    va_end(arguments);
}

static double clamp(double value) {
    return fmin(fmax(value, 0), 1);
}

/* The sum of some counters over the sum of others, or `otherwise` when those are 0. */
static double ratio(double above, double below, double otherwise) {
    return below > 0 ? above / below : otherwise;
}

/* Units of an SM work side by side, but not perfectly: near the largest cost, and a little above it. */
static double overlapped(double first, double second) {
    return cbrt(first * first * first + second * second * second);
}

static double score_of_excess(const Profile *profile, double excess) {
    double doublings =
        STREAMING_DOUBLINGS + compute_weight(profile) * (COMPUTING_DOUBLINGS - STREAMING_DOUBLINGS);
    double falling = 1 - log2(fmax(excess, 1)) / doublings;
    return falling >= TAIL_SCORE ? falling : TAIL_SCORE * exp(falling / TAIL_SCORE - 1);
}

static Score correctness_score(const json_t *correct, const Evidence *evidence) {
    Score score = new_score();
    double credit = 0;
    for (size_t i = 0; i < evidence->case_count; i++)
        credit += clamp(evidence->cases[i].credit);
    double planned = measure(&score, "cases", evidence->planned);
    double passed = measure(&score, "cases_passed", evidence_passed(evidence));
    if (json_is_true(correct))
        score.value = 1;
    else if (json_is_false(correct))
        score.value = MOST_CORRECTNESS_WHEN_WRONG * clamp(ratio(credit, planned, 0));
    if (planned > 0)
        explain(&score, "%.0f of %.0f cases passed.", passed, planned);
    return score;
}

/* In a task that could reuse its operands, each comes from global memory every time. */
static bool reuses_nothing(const Profile *profile) {
    return compute_weight(profile) > 0.5 && profile->work.flops < 0.5 * PROFILE_COUNTER(profile, load_bytes);
}

static void explain_tiling(Score *score, const Profile *profile) {
#define TOTAL(member) PROFILE_COUNTER(profile, member)
    double traffic = measure(score, "traffic_over_minimum",
                             ratio(32 * (TOTAL(block_load_sectors) + TOTAL(block_store_sectors)),
                                   profile->work.input_bytes + profile->work.output_bytes, 1));
    double loads =
        measure(score, "load_coalescing", ratio(TOTAL(needed_load_sectors), TOTAL(load_sectors), 1));
    double stores =
        measure(score, "store_coalescing", ratio(TOTAL(needed_store_sectors), TOTAL(store_sectors), 1));
    double conflicts = measure(score, "bank_conflict_factor",
                               ratio(TOTAL(shared_wavefronts), TOTAL(needed_shared_wavefronts), 1));
    measure(score, "shared_reuse", ratio(TOTAL(shared_bytes), TOTAL(load_bytes), 0));
    double register_reuse = measure(score, "flops_per_byte_loaded",
                                    ratio(profile->work.flops, TOTAL(shared_bytes) + TOTAL(load_bytes), 0));
    double atomics = measure(score, "global_atomics_per_input_word",
                             ratio(TOTAL(global_atomic_lanes), profile->work.input_bytes / 4, 0));
#undef TOTAL
    bool computes = compute_weight(profile) > 0.5;
    if (loads < 0.6)
        explain(score,
                "Global loads use %.0f%% of the sectors that they fetch. Let neighbouring threads read "
                "neighbouring addresses.",
                100 * loads);
    if (stores < 0.6)
        explain(score,
                "Global stores fill %.0f%% of the sectors that they touch. Let neighbouring threads write "
                "neighbouring addresses.",
                100 * stores);
    if (conflicts > 1.5)
        explain(score, "Bank conflicts make shared memory %.1f times slower. Pad or swizzle the tile.",
                conflicts);
    if (atomics > 0.005 && profile->work.output_bytes < profile->work.input_bytes)
        explain(score,
                "It makes a global atomic for every %.0f input elements. Combine within each block first.",
                fmax(1 / atomics, 1));
    if (reuses_nothing(profile))
        explain(score, "Operands come straight from global memory. Stage tiles in shared memory.");
    else if (computes && register_reuse < 1.5)
        explain(
            score,
            "Each byte loaded feeds %.2f operations. Let each thread compute several outputs from registers.",
            register_reuse);
    if (!computes && traffic > 1.4)
        explain(score,
                "Blocks move %.1f times the bytes that the task needs. Fuse passes, or keep data on chip.",
                traffic);
    if (json_array_size(score->reasons) == 0)
        explain(score, "Accesses are coalesced, and blocks move %.1f times the task's bytes.", traffic);
}

static Score tiling_score(const Profile *profile) {
    Score score = new_score();
    Costs costs = profile_costs(profile);
    double cycles = overlapped(overlapped(costs.on_chip, costs.l2), fmax(costs.dram, least_cycles(profile)));
    /* A plain copy's own use of L1 and L2, which no kernel avoids. */
    const double unavoidable = 1.06;
    double excess = measure(&score, "data_movement_over_least", cycles / least_cycles(profile) / unavoidable);
    /* The model counts on L1 to serve such a kernel, which holds only while few blocks share an SM. */
    score.value = score_of_excess(profile, excess) * (reuses_nothing(profile) ? 0.8 : 1);
    explain_tiling(&score, profile);
    return score;
}

typedef struct {
    double whole_warps, busy_threads, occupancy, waves, value;
} Geometry;

static Geometry geometry_of(const Profile *profile, const LaunchRecord *launch) {
    const Target *target = profile->target;
    double threads = fmin(extent_volume(launch->block), target->threads_per_block);
    double blocks = launch_working_blocks(launch);
    const SimtCounters *counted = launch->counters ? &launch->counters->counters : &(SimtCounters){0};
    double idle_in_block = ratio((double)counted->idle_threads, (double)counted->threads, 0);
    double warps = ceil(threads / WARP_THREADS);
    double shared_bytes = launch_resource(profile, launch, "shared_bytes") + launch->shared_bytes;
    double resident =
        fmax(target_resident_blocks(target, (int)threads,
                                    (int)fmin(fmax(launch_resource(profile, launch, "registers"), 0), 255),
                                    (size_t)fmin(fmax(shared_bytes, 0), target->shared_per_sm)),
             1);
    Geometry geometry = {
        .whole_warps = threads / (warps * WARP_THREADS),
        .busy_threads = (1 - clamp(idle_in_block)) * blocks / extent_volume(launch->grid),
        .occupancy = resident * warps * WARP_THREADS / target->threads_per_sm,
        .waves = blocks / (resident * usable_sms(profile)),
    };
    /* Streaming needs many warps to hide memory. A kernel that computes from registers hides it with few. */
    double enough_warps = 16 - 8 * compute_weight(profile);
    double warps_at_once = warps * fmin(resident, blocks / usable_sms(profile));
    double blocks_per_sm = blocks / usable_sms(profile);
    double balance = blocks_per_sm / ceil(blocks_per_sm);
    /* A thread that returns at once costs little. */
    double tidiness = 0.8 + 0.2 * geometry.busy_threads;
    geometry.value =
        geometry.whole_warps * tidiness * clamp(warps_at_once / enough_warps) * pow(balance, 0.25);
    return geometry;
}

static void explain_geometry(Score *score, const Profile *profile, const LaunchRecord *launch) {
    Geometry geometry = geometry_of(profile, launch);
    const char *kernel = launch->kernel;
    measure(score, "whole_warps", geometry.whole_warps);
    measure(score, "idle_threads", 1 - geometry.busy_threads);
    measure(score, "occupancy", geometry.occupancy);
    measure(score, "waves", geometry.waves);
    if (geometry.whole_warps < 1)
        explain(score, "%s has blocks of %.0f threads. Use a multiple of 32.", kernel,
                extent_volume(launch->block));
    if (geometry.waves < 0.5)
        explain(score, "%s has %.0f working blocks for %.0f SMs. Spread the work over more blocks.", kernel,
                launch_working_blocks(launch), usable_sms(profile));
    if (geometry.occupancy < 0.3 && geometry.value < 0.9)
        explain(score, "%s fills %.0f%% of an SM's thread slots. Use less shared memory or fewer registers.",
                kernel, 100 * geometry.occupancy);
    if (geometry.busy_threads < 0.75)
        explain(score, "%.0f%% of the threads of %s do nothing. Size the grid to the work.",
                100 * (1 - geometry.busy_threads), kernel);
    if (json_array_size(score->reasons) == 0)
        explain(score, "%s runs whole warps at %.0f%% occupancy, in %.1f waves.", kernel,
                100 * geometry.occupancy, geometry.waves);
}

/* Adds what keeps SMs idle though the grid would fill them: one long block, sleeping, and the gaps between
 * launches. `work` and `time` are cycles, summed over all SMs. */
static double add_delays(Score *score, const Profile *profile, double work, double time) {
    const double cycles_per_ns = 2, resident_warps = 32, free_launches = 4,
                 cycles_of_wait = 8 * launch_cycles(profile);
    const Launches *launches = &profile->launches;
    double serial_share = ratio(launches->tally.serial_steps, launches->tally.steps, 0);
    double serial = serial_share * usable_sms(profile) * (work - launch_cycles(profile));
    double sleeping = cycles_per_ns * fmax(PROFILE_COUNTER(profile, sleep_ns) / resident_warps,
                                           launches->tally.sleep_ns * usable_sms(profile));
    double gaps = launch_cycles(profile) * fmax((double)launches->total - free_launches, 0) +
                  cycles_of_wait * fmax((double)launches->waits - 1, 0);
    measure(score, "launches", (double)launches->total);
    if (launches->tally.steps > 0)
        measure(score, "share_of_longest_blocks", serial_share);
    if (serial > 1.5 * time)
        explain(score, "One block does %.0f%% of the work. Share it evenly among the blocks.",
                100 * serial_share);
    if (sleeping > time / 2)
        explain(score, "Threads sleep for longer than they work. Remove the sleep.");
    if (gaps > time / 2)
        explain(score,
                "It makes %.0f launches, and waits %.0f times for a result. Give each launch more work.",
                (double)launches->total, (double)launches->waits);
    /* This score weighs little in the total, so a delay that outlasts the work counts twice. */
    double delayed = fmax(time, serial) + sleeping + gaps;
    return delayed * fmax(delayed / (1.5 * time), 1);
}

/* A sample can miss work, and a card cannot. A time far beyond what the counters account for is held against
 * the grid, whose blocks must then be uneven. */
static void discount_unexplained_time(Score *score, const Profile *profile, const Benchmark *benchmark) {
    const double tolerated = 6, latency_ms = 0.03;
    if (benchmark == NULL || !(benchmark->roofline_ms > 0))
        return;
    Costs costs = profile_costs(profile);
    double cycles =
        overlapped(overlapped(costs.on_chip, costs.l2), overlapped(costs.dram, costs.issue + costs.float64));
    double slowdown = fmax(cycles / least_cycles(profile), 1) / fmax(score->value, 1e-3);
    slowdown *= profile->target->sm_count / usable_sms(profile);
    double explained_ms =
        tolerated * slowdown * benchmark->roofline_ms + latency_ms * (double)profile->launches.total;
    double unexplained = benchmark->own_kernel_share * benchmark->median_ms / explained_ms;
    if (unexplained <= 1)
        return;
    score->value /= unexplained * unexplained;
    explain(score,
            "It takes %.0f times as long as its sampled blocks account for. Share the work evenly among the "
            "blocks, and let none wait.",
            tolerated * unexplained);
}

/* A launch matters by the time that it would take, so a tiny one that only finishes a sum costs little. */
static Score launch_grid_score(const Profile *profile, const Benchmark *benchmark) {
    Score score = new_score();
    double work = launch_cycles(profile);
    double time = launch_cycles(profile);
    double longest = -1;
    const LaunchRecord *slowest = profile->launches.items;
    for (size_t i = 0; i < profile->launches.count; i++) {
        const LaunchRecord *launch = &profile->launches.items[i];
        Costs costs = launch_costs(profile, launch);
        double cycles = fmax(fmax(costs.dram, costs.issue), extent_volume(launch->grid));
        double stretched = cycles / fmax(geometry_of(profile, launch).value, 1e-5);
        work += cycles;
        time += stretched;
        slowest = stretched > longest ? launch : slowest;
        longest = fmax(longest, stretched);
    }
    explain_geometry(&score, profile, slowest);
    score.value = work / add_delays(&score, profile, work, time);
    discount_unexplained_time(&score, profile, benchmark);
    return score;
}

static double spilled_bytes(const Profile *profile) {
    double most = 0;
    for (size_t i = 0; i < profile->launches.count; i++)
        most = fmax(most, launch_resource(profile, &profile->launches.items[i], "spill_store_bytes"));
    return most;
}

static Score architecture_score(const Profile *profile) {
    Score score = new_score();
    Costs costs = profile_costs(profile);
    double least = least_cycles(profile);
    double computes = compute_weight(profile);
    double global_bytes = PROFILE_COUNTER(profile, load_bytes) + PROFILE_COUNTER(profile, store_bytes);
    double excess =
        measure(&score, "instructions_over_least", overlapped(costs.issue + costs.float64, least) / least);
    double float64 =
        measure(&score, "float64_share_of_issue", ratio(costs.float64, costs.issue + costs.float64, 0));
    double spills = measure(&score, "spill_bytes", spilled_bytes(profile));
    double wide = measure(&score, "wide_access_share",
                          clamp(ratio(PROFILE_COUNTER(profile, wide_bytes), global_bytes, 0)));
    double async = measure(&score, "async_copy_share",
                           clamp(ratio(PROFILE_COUNTER(profile, async_bytes), global_bytes, 0)));
    double tensor = measure(&score, "tensor_core_share",
                            clamp(ratio(PROFILE_COUNTER(profile, tensor_flops), profile->work.flops, 0)));
    double lanes = measure(
        &score, "active_lanes",
        ratio(PROFILE_COUNTER(profile, active_lanes), PROFILE_COUNTER(profile, instructions), WARP_THREADS));
    double habits = 1 - 0.08 * (1 - wide) - 0.04 * computes * (1 - async);
    /* The assembler merges some of the instructions that were counted, but none of the float64 ones. */
    double merged = pow(excess, 0.7 + 0.3 * float64);
    score.value = score_of_excess(profile, merged) * habits / (1 + spills / 512);

    if (profile->work.tensor_cores && tensor < 0.5)
        explain(&score, "The task gains from tensor cores, and they are not used. Use mma.sync or wmma.");
    if (float64 > 0.3 && excess > 1.2)
        explain(&score, "float64 runs at 1/%d of float32's rate on %s. Keep the inner loop in float32.",
                profile->target->f64_slowdown, profile->target->name);
    if (spills > 0)
        explain(&score, "A kernel spills %.0f bytes of registers. Keep fewer values live.", spills);
    if (lanes < 16)
        explain(&score, "On average %.0f of a warp's 32 lanes are active.", lanes);
    if (excess > 2 && float64 <= 0.3)
        explain(&score,
                "It issues instructions for %.1f times the least time. Do more work for each load, index and "
                "barrier.",
                excess);
    if (wide < 0.5)
        explain(&score, "Global accesses are narrow. Move 16 bytes a thread where alignment allows.");
    if (json_array_size(score.reasons) == 0)
        explain(&score,
                "It uses wide accesses, spills nothing, and issues little beyond the task's arithmetic.");
    return score;
}

static void put_score(json_t *result, const char *name, Score score) {
    json_object_set_new(json_object_get(result, "scores"), name, json_rounded(score.value, 4));
    json_object_set_new(
        json_object_get(result, "score_details"), name,
        json_pack("{s:o, s:o}", "measurements", score.measurements, "reasons", score.reasons));
}

void scores_measure(json_t *result, const Evidence *evidence, const json_t *kernels, const Target *target) {
    Profile profile = {target, evidence->launches, kernels,
                       .work = evidence->work ? *evidence->work : (Workload){0}};
    profile_correct(&profile);
    bool was_launched = evidence->work && profile.launches.count > 0;
    bool was_counted = was_launched && PROFILE_COUNTER(&profile, instructions) > 0;
    json_object_set_new(result, "scores", json_object());
    json_object_set_new(result, "score_details", json_object());
    put_score(result, "correctness", correctness_score(json_object_get(result, "correct"), evidence));
    put_score(result, "tiling", was_counted ? tiling_score(&profile) : new_score());
    put_score(result, "launch_grid",
              was_launched ? launch_grid_score(&profile, evidence->benchmark) : new_score());
    put_score(result, "architecture", was_counted ? architecture_score(&profile) : new_score());
}
