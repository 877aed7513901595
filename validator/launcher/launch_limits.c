/* Would the target accept this launch? Each check that gives false has ended the call. */
#include <inttypes.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    PORTABLE_CLUSTER_BLOCKS = 8,
    MOST_CLUSTER_BLOCKS = 16,
};

static const char axis_names[] = "xyz";

/* In floating point, since three 32-bit extents can overflow. */
static double volume(const uint32_t extents[3]) {
    return (double)extents[0] * extents[1] * extents[2];
}

static const char *spell(Launcher *launcher, const uint32_t extents[3]) {
    return arena_format(&launcher->call.arena, "%" PRIu32 " x %" PRIu32 " x %" PRIu32, extents[0], extents[1],
                        extents[2]);
}

static bool check_extents(Launcher *launcher, const LaunchRequest *request) {
    const Target *target = launcher->program.target;
    const Launch *launch = &request->launch;
    if (volume(launch->block) > target->threads_per_block)
        return stop_with_error(
            launcher, "invalid_launch",
            "Use a fixed block, such as 256 threads, and cover the rest with a loop or the grid.",
            "%s is launched with a block of %s threads; %s allows %d in all", request->kernel->name,
            spell(launcher, launch->block), target->name, target->threads_per_block);
    for (size_t axis = 0; axis < 3; axis++) {
        if (launch->block[axis] > (uint32_t)target->block_limit[axis])
            return stop_with_error(launcher, "invalid_launch", "Put the longer side of the block in x.",
                                   "%s is launched with a block of %s threads; %s allows %d in %c",
                                   request->kernel->name, spell(launcher, launch->block), target->name,
                                   target->block_limit[axis], axis_names[axis]);
        if (launch->grid[axis] > (uint32_t)target->grid_limit[axis])
            return stop_with_error(launcher, "invalid_launch",
                                   axis == 0 ? "Look for a count that is negative or overflows."
                                             : "Put the long side of the grid in x, or loop over it.",
                                   "%s is launched with a grid of %s blocks; %s allows %d in %c",
                                   request->kernel->name, spell(launcher, launch->grid), target->name,
                                   target->grid_limit[axis], axis_names[axis]);
    }
    return true;
}

static bool check_kernel_threads(Launcher *launcher, const LaunchRequest *request) {
    const Target *target = launcher->program.target;
    const Kernel *kernel = request->kernel;
    const uint32_t *block = request->launch.block, *required = kernel->function->required_threads;
    int threads = (int)volume(block), most = kernel_most_threads(launcher, kernel);
    if (target_resident_blocks(target, threads, kernel->registers, 0) == 0)
        return stop_with_error(launcher, "invalid_launch", "Use a smaller block, or add __launch_bounds__.",
                               "%s is launched with %d threads of %d registers each; a block on %s has %d "
                               "registers, enough for %d threads",
                               kernel->name, threads, kernel->registers, target->name,
                               target->registers_per_block, most);
    if (threads > most)
        return stop_with_error(launcher, "invalid_launch", "Make __launch_bounds__ and the block agree.",
                               "%s is launched with %d threads, and its launch bounds allow %d", kernel->name,
                               threads, most);
    for (size_t axis = 0; axis < 3; axis++)
        if (required[axis] && required[axis] != block[axis])
            return stop_with_error(launcher, "invalid_launch", "Launch it with the block that it declares.",
                                   "%s is launched with a block of %s threads, and requires %s", kernel->name,
                                   spell(launcher, block), spell(launcher, required));
    return true;
}

static bool check_shared_memory(Launcher *launcher, const LaunchRequest *request) {
    const Target *target = launcher->program.target;
    const Kernel *kernel = request->kernel;
    if (request->shared_bytes <= (uint64_t)kernel->dynamic_shared_limit)
        return true;
    const char *asked =
        arena_format(&launcher->call.arena,
                     "%s is launched with %" PRIu64 " bytes of dynamic shared memory beside %d static",
                     kernel->name, request->shared_bytes, kernel->static_shared_bytes);
    if ((double)request->shared_bytes + kernel->static_shared_bytes > target->shared_per_block_opt_in)
        return stop_with_error(
            launcher, "arch_unsupported",
            "Use smaller tiles or fewer stages, and keep the size independent of the input's.",
            "%s; a block on %s has at most %d", asked, target->name, target->shared_per_block_opt_in);
    if (kernel->refused_shared_limit)
        return stop_with_error(
            launcher, "arch_unsupported", "Ask cudaFuncSetAttribute for only what is needed.",
            "%s, but cudaFuncSetAttribute was refused %" PRId64 ": a block on %s has at most %d", asked,
            kernel->refused_shared_limit, target->name, target->shared_per_block_opt_in);
    return stop_with_error(
        launcher, "invalid_launch",
        "Opt in with cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, "
        "bytes), or use less.",
        "%s; its limit is %" PRId64 " dynamic bytes", asked, kernel->dynamic_shared_limit);
}

static bool check_cluster(Launcher *launcher, const LaunchRequest *request) {
    const Kernel *kernel = request->kernel;
    const Launch *launch = &request->launch;
    uint32_t cluster[3];
    memcpy(cluster, volume(launch->cluster) > 0 ? launch->cluster : kernel->function->required_cluster,
           sizeof cluster);
    if (cluster[0] == 0)
        return true;
    for (size_t axis = 0; axis < 3; axis++)
        cluster[axis] = cluster[axis] ? cluster[axis] : 1;
    if (volume(cluster) > 1 && !target_has(launcher->program.target, "clusters"))
        return stop_with_error(launcher, "arch_unsupported", "Launch it without clusters.",
                               "%s is launched in clusters, which %s lacks", kernel->name,
                               launcher->program.target->name);
    bool has_large = kernel->allows_large_clusters && target_has(launcher->program.target, "large_clusters");
    int most = has_large ? MOST_CLUSTER_BLOCKS : PORTABLE_CLUSTER_BLOCKS;
    if (volume(cluster) > most)
        return stop_with_error(launcher, "invalid_launch", "Use clusters of at most 8 blocks.",
                               "%s is launched in clusters of %s blocks, and at most %d are allowed",
                               kernel->name, spell(launcher, cluster), most);
    for (size_t axis = 0; axis < 3; axis++)
        if (launch->grid[axis] % cluster[axis] != 0)
            return stop_with_error(
                launcher, "invalid_launch", "Round the grid up to whole clusters.",
                "%s is launched with a grid of %s blocks, which clusters of %s do not divide", kernel->name,
                spell(launcher, launch->grid), spell(launcher, cluster));
    return true;
}

static bool check_residency(Launcher *launcher, const LaunchRequest *request) {
    const Launch *launch = &request->launch;
    if (!launch->cooperative)
        return true;
    int per_sm =
        kernel_resident_blocks(launcher, request->kernel, (int)volume(launch->block), request->shared_bytes);
    if (volume(launch->grid) <= (double)per_sm * launcher->engine->sm_count)
        return true;
    return stop_with_error(
        launcher, "invalid_launch",
        "Size the grid from cudaOccupancyMaxActiveBlocksPerMultiprocessor and the SM count.",
        "%s is launched cooperatively with %.0f blocks, and only %d on each of %d SMs can be "
        "resident at once",
        request->kernel->name, volume(launch->grid), per_sm, launcher->engine->sm_count);
}

cudaError_t check_launch(Launcher *launcher, const LaunchRequest *request) {
    const Launch *launch = &request->launch;
    /* Often a launch for a tail that this size lacks. Whether that matters shows in the output. */
    if (volume(launch->grid) == 0 || volume(launch->block) == 0)
        return (cudaError_t)fail_api(
            launcher, cudaErrorInvalidConfiguration, "invalid_launch",
            "Round the division up, or skip the launch when it has no work.",
            "%s is launched with an empty %s, so it does not run and CUDA reports an error",
            request->kernel->name, volume(launch->grid) == 0 ? "grid" : "block");
    bool accepted = check_extents(launcher, request) && check_kernel_threads(launcher, request) &&
                    check_shared_memory(launcher, request) && check_cluster(launcher, request) &&
                    check_residency(launcher, request);
    return accepted ? cudaSuccess : cudaErrorInvalidConfiguration;
}
