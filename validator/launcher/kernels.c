/* What host code can ask and say about a kernel: its attributes and its occupancy, both on the target. */
#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "validator/launcher/runtime.h"

static Kernel *new_kernel(Launcher *launcher, const PtxFunction *function) {
    Kernel *kernel = ARENA_NEW(&launcher->arena, Kernel);
    kernel->function = function;
    kernel->name = ptx_plain_name(&launcher->arena, function->name);
    for (size_t i = 0; i < json_array_size(launcher->program.kernels); i++) {
        const json_t *resources = json_array_get(launcher->program.kernels, i);
        if (strcmp(json_get_string(resources, "symbol", ""), function->name) != 0)
            continue;
        kernel->registers = (int)json_get_integer(resources, "registers", 0);
        kernel->static_shared_bytes = (int)json_get_integer(resources, "shared_bytes", 0);
        kernel->stack_bytes = (int)json_get_integer(resources, "stack_bytes", 0);
    }
    int64_t left = (int64_t)launcher->program.target->shared_per_block - kernel->static_shared_bytes;
    kernel->dynamic_shared_limit = left > 0 ? left : 0;
    return kernel;
}

Kernel *kernel_at(Launcher *launcher, uint64_t address) {
    const PtxFunction *function = launcher->host->function_at(launcher, address);
    if (function == NULL || !function->is_kernel) {
        stop_with_error(launcher, "invalid_launch", "Pass a __global__ function.",
                        "%s is given something that is not a kernel", launcher->api);
        return NULL;
    }
    Kernel **kernel = &launcher->kernels[function->index];
    if (*kernel == NULL)
        *kernel = new_kernel(launcher, function);
    return *kernel;
}

int kernel_most_threads(const Launcher *launcher, const Kernel *kernel) {
    const Target *target = launcher->program.target;
    int threads = target->threads_per_block;
    while (threads > WARP_LANES && target_resident_blocks(target, threads, kernel->registers, 0) == 0)
        threads -= WARP_LANES;
    const uint32_t *bounds = kernel->function->max_threads;
    double bound = (double)bounds[0] * (bounds[1] ? bounds[1] : 1) * (bounds[2] ? bounds[2] : 1);
    return bound > 0 && bound < threads ? (int)bound : threads;
}

int kernel_resident_blocks(const Launcher *launcher, const Kernel *kernel, int threads,
                           uint64_t shared_bytes) {
    if (shared_bytes > (uint64_t)kernel->dynamic_shared_limit)
        return 0;
    return target_resident_blocks(launcher->program.target, threads, kernel->registers,
                                  shared_bytes + (uint64_t)kernel->static_shared_bytes);
}

static uint64_t serve_get_attributes(Launcher *launcher, const Arguments *arguments) {
    const Kernel *kernel = kernel_at(launcher, arguments->at[1]);
    if (kernel == NULL)
        return 0;
    const Target *target = launcher->program.target;
    struct cudaFuncAttributes attributes = {
        .sharedSizeBytes = (size_t)kernel->static_shared_bytes,
        .localSizeBytes = (size_t)kernel->stack_bytes,
        .maxThreadsPerBlock = kernel_most_threads(launcher, kernel),
        .numRegs = kernel->registers,
        .ptxVersion = 10 * target->major + target->minor,
        .binaryVersion = 10 * target->major + target->minor,
        .maxDynamicSharedSizeBytes = (int)kernel->dynamic_shared_limit,
        .preferredShmemCarveout = cudaSharedmemCarveoutDefault,
    };
    /* The members after these vary between toolkits. */
    host_write(launcher, arguments->at[0], &attributes,
               offsetof(struct cudaFuncAttributes, clusterDimMustBeSet));
    return cudaSuccess;
}

static uint64_t set_shared_limit(Launcher *launcher, Kernel *kernel, int64_t bytes) {
    const Target *target = launcher->program.target;
    if (bytes >= 0 && bytes + kernel->static_shared_bytes <= target->shared_per_block_opt_in) {
        kernel->dynamic_shared_limit = bytes;
        kernel->refused_shared_limit = 0;
        return cudaSuccess;
    }
    kernel->refused_shared_limit = bytes;
    return fail_api(
        launcher, cudaErrorInvalidValue, "arch_unsupported",
        "Ask for no more than cudaDevAttrMaxSharedMemoryPerBlockOptin, less the static shared memory.",
        "cudaFuncSetAttribute fails: %s asks for %" PRId64
        " bytes of dynamic shared memory beside %d static, and a block on %s has at most %d",
        kernel->name, bytes, kernel->static_shared_bytes, target->name, target->shared_per_block_opt_in);
}

static uint64_t serve_set_attribute(Launcher *launcher, const Arguments *arguments) {
    Kernel *kernel = kernel_at(launcher, arguments->at[0]);
    int value = (int)arguments->at[2];
    if (kernel == NULL)
        return 0;
    switch (arguments->at[1]) {
    case cudaFuncAttributeMaxDynamicSharedMemorySize:
        return set_shared_limit(launcher, kernel, value);
    case cudaFuncAttributeNonPortableClusterSizeAllowed:
        kernel->allows_large_clusters = value != 0;
        return cudaSuccess;
    case cudaFuncAttributePreferredSharedMemoryCarveout:
    case cudaFuncAttributeClusterSchedulingPolicyPreference:
        return cudaSuccess;
    default:
        return stop_unsupported(launcher, GAP_FEATURE, "cudaFuncSetAttribute with attribute %d",
                                (int)arguments->at[1]);
    }
}

static uint64_t serve_occupancy(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    const Kernel *kernel = kernel_at(launcher, at[1]);
    return kernel ? give_int(launcher, at[0], kernel_resident_blocks(launcher, kernel, (int)at[2], at[3]))
                  : 0;
}

/* The largest block among those that keep the most threads resident. */
static uint64_t serve_best_block_size(Launcher *launcher, const Arguments *arguments) {
    const Kernel *kernel = kernel_at(launcher, arguments->at[2]);
    if (kernel == NULL)
        return 0;
    int most = kernel_most_threads(launcher, kernel), limit = (int)arguments->at[4];
    int best_threads = 0, best_blocks = 0;
    for (int threads = limit > 0 && limit < most ? limit : most; threads > 0;
         threads = (threads - 1) / WARP_LANES * WARP_LANES) {
        int blocks = kernel_resident_blocks(launcher, kernel, threads, arguments->at[3]);
        if (blocks * threads > best_blocks * best_threads) {
            best_threads = threads;
            best_blocks = blocks;
        }
    }
    give_int(launcher, arguments->at[0], best_blocks * launcher->engine->sm_count);
    return give_int(launcher, arguments->at[1], best_threads);
}

const Service kernel_services[] = {
    {"cudaFuncGetAttributes", serve_get_attributes},
    {"cudaFuncSetAttribute", serve_set_attribute},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", serve_occupancy},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", serve_occupancy},
    {"__kassay_best_block_size", serve_best_block_size},
    {0},
};
