/* The one device that host code sees, which is the target, and the runtime's error state. */
#include <stdio.h>
#include <string.h>

#include "validator/launcher/runtime.h"

enum {
    RUNTIME_VERSION = 13000,
    BUS_BITS = 512, /* Nominal: the memory's clock is derived from it and the card's bandwidth. */
    ERROR_TEXT_BYTES = 64,
};

static const struct {
    cudaError_t error;
    const char *name, *text;
} errors[] = {
    {cudaErrorUnknown, "cudaErrorUnknown", "unknown error"},
    {cudaSuccess, "cudaSuccess", "no error"},
    {cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
    {cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation", "out of memory"},
    {cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {cudaErrorInvalidPitchValue, "cudaErrorInvalidPitchValue", "invalid pitch argument"},
    {cudaErrorInvalidSymbol, "cudaErrorInvalidSymbol", "invalid device symbol"},
    {cudaErrorInvalidMemcpyDirection, "cudaErrorInvalidMemcpyDirection", "invalid copy direction for memcpy"},
    {cudaErrorInvalidDevice, "cudaErrorInvalidDevice", "invalid device ordinal"},
    {cudaErrorInvalidResourceHandle, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
};

uint64_t error_text(Launcher *launcher, cudaError_t error, bool wants_name) {
    size_t row = COUNT_OF(errors) - 1;
    while (row > 0 && errors[row].error != error)
        row--;
    if (launcher->error_text_address == 0)
        launcher->error_text_address =
            launcher->host->allocate(launcher, 2 * COUNT_OF(errors) * ERROR_TEXT_BYTES, "error text");
    char text[ERROR_TEXT_BYTES] = {0};
    snprintf(text, sizeof text, "%s", wants_name ? errors[row].name : errors[row].text);
    uint64_t address = launcher->error_text_address + (2 * row + wants_name) * ERROR_TEXT_BYTES;
    host_write(launcher, address, text, sizeof text);
    return address;
}

static uint64_t serve_error_string(Launcher *launcher, const Arguments *arguments) {
    return error_text(launcher, (cudaError_t)arguments->at[0], false);
}

static uint64_t serve_error_name(Launcher *launcher, const Arguments *arguments) {
    return error_text(launcher, (cudaError_t)arguments->at[0], true);
}

static uint64_t serve_peek_error(Launcher *launcher, const Arguments *arguments) {
    (void)arguments;
    return launcher->call.last_error;
}

static uint64_t serve_last_error(Launcher *launcher, const Arguments *arguments) {
    uint64_t error = serve_peek_error(launcher, arguments);
    launcher->call.last_error = cudaSuccess;
    return error;
}

uint64_t serve_success(Launcher *launcher, const Arguments *arguments) {
    (void)launcher, (void)arguments;
    return cudaSuccess;
}

static uint64_t serve_zero(Launcher *launcher, const Arguments *arguments) {
    return give_int(launcher, arguments->at[0], 0);
}

static uint64_t serve_device_count(Launcher *launcher, const Arguments *arguments) {
    return give_int(launcher, arguments->at[0], 1);
}

static uint64_t serve_version(Launcher *launcher, const Arguments *arguments) {
    return give_int(launcher, arguments->at[0], RUNTIME_VERSION);
}

static uint64_t check_device(Launcher *launcher, uint64_t device) {
    if (device == 0)
        return cudaSuccess;
    return fail_api(launcher, cudaErrorInvalidDevice, "refused_size", "Use the current device, which is 0.",
                    "%s fails: there is no device %d", launcher->api, (int)device);
}

static uint64_t serve_set_device(Launcher *launcher, const Arguments *arguments) {
    return check_device(launcher, arguments->at[0]);
}

static uint64_t serve_reset(Launcher *launcher, const Arguments *arguments) {
    (void)arguments;
    if (launcher->call.is_whole_program)
        return cudaSuccess;
    return stop_with_error(launcher, "input_modified", "Remove the call.",
                           "cudaDeviceReset destroys the caller's buffers");
}

/* A capability that is not listed is 0, which means that the device lacks it. */
static int attribute_value(const Target *target, int sm_count, enum cudaDeviceAttr attribute) {
    const int values[] = {
        [cudaDevAttrMaxThreadsPerBlock] = target->threads_per_block,
        [cudaDevAttrMaxBlockDimX] = target->block_limit[0],
        [cudaDevAttrMaxBlockDimY] = target->block_limit[1],
        [cudaDevAttrMaxBlockDimZ] = target->block_limit[2],
        [cudaDevAttrMaxGridDimX] = target->grid_limit[0],
        [cudaDevAttrMaxGridDimY] = target->grid_limit[1],
        [cudaDevAttrMaxGridDimZ] = target->grid_limit[2],
        [cudaDevAttrMaxSharedMemoryPerBlock] = target->shared_per_block,
        [cudaDevAttrMaxSharedMemoryPerBlockOptin] = target->shared_per_block_opt_in,
        [cudaDevAttrMaxSharedMemoryPerMultiprocessor] = target->shared_per_sm,
        [cudaDevAttrReservedSharedMemoryPerBlock] = target->shared_reserved_per_block,
        [cudaDevAttrTotalConstantMemory] = target->constant_bytes,
        [cudaDevAttrMaxRegistersPerBlock] = target->registers_per_block,
        [cudaDevAttrMaxRegistersPerMultiprocessor] = target->registers_per_sm,
        [cudaDevAttrMaxThreadsPerMultiProcessor] = target->threads_per_sm,
        [cudaDevAttrMaxBlocksPerMultiprocessor] = target->blocks_per_sm,
        [cudaDevAttrMultiProcessorCount] = sm_count,
        [cudaDevAttrComputeCapabilityMajor] = target->major,
        [cudaDevAttrComputeCapabilityMinor] = target->minor,
        [cudaDevAttrClockRate] = target->clock_mhz * 1000,
        [cudaDevAttrGlobalMemoryBusWidth] = BUS_BITS,
        [cudaDevAttrMemoryClockRate] = (int)(target->memory_gb_per_s * 1e6 / (2.0 * BUS_BITS / 8)),
        [cudaDevAttrL2CacheSize] = (int)target->l2_bytes,
        [cudaDevAttrSingleToDoublePrecisionPerfRatio] = target->f64_slowdown,
        [cudaDevAttrClusterLaunch] = target_has(target, "clusters"),
        [cudaDevAttrWarpSize] = 32,
        [cudaDevAttrMaxPitch] = INT32_MAX,
        [cudaDevAttrTextureAlignment] = TEXTURE_ALIGNMENT,
        [cudaDevAttrTexturePitchAlignment] = TEXTURE_PITCH_ALIGNMENT,
        [cudaDevAttrCooperativeLaunch] = true,
        [cudaDevAttrConcurrentKernels] = true,
        [cudaDevAttrAsyncEngineCount] = 1,
        [cudaDevAttrUnifiedAddressing] = true,
        [cudaDevAttrCanMapHostMemory] = true,
        [cudaDevAttrManagedMemory] = true,
        [cudaDevAttrConcurrentManagedAccess] = true,
        [cudaDevAttrMemoryPoolsSupported] = true,
    };
    return (size_t)attribute < COUNT_OF(values) ? values[attribute] : 0;
}

static uint64_t serve_attribute(Launcher *launcher, const Arguments *arguments) {
    enum cudaDeviceAttr attribute = (enum cudaDeviceAttr)arguments->at[1];
    int value = attribute_value(launcher->program.target, launcher->engine->sm_count, attribute);
    uint64_t error = check_device(launcher, arguments->at[2]);
    return error ? error : give_int(launcher, arguments->at[0], value);
}

static uint64_t serve_properties(Launcher *launcher, const Arguments *arguments) {
    const Target *target = launcher->program.target;
    struct cudaDeviceProp properties = {
        .major = target->major,
        .minor = target->minor,
        .multiProcessorCount = launcher->engine->sm_count,
        .warpSize = WARP_LANES,
        .maxThreadsPerBlock = target->threads_per_block,
        .maxThreadsPerMultiProcessor = target->threads_per_sm,
        .maxBlocksPerMultiProcessor = target->blocks_per_sm,
        .regsPerBlock = target->registers_per_block,
        .regsPerMultiprocessor = target->registers_per_sm,
        .sharedMemPerBlock = (size_t)target->shared_per_block,
        .sharedMemPerBlockOptin = (size_t)target->shared_per_block_opt_in,
        .sharedMemPerMultiprocessor = (size_t)target->shared_per_sm,
        .reservedSharedMemPerBlock = (size_t)target->shared_reserved_per_block,
        .totalConstMem = (size_t)target->constant_bytes,
        .totalGlobalMem = (size_t)target->memory_bytes,
        .l2CacheSize = (int)target->l2_bytes,
        .memoryBusWidth = BUS_BITS,
        .memPitch = INT32_MAX,
        .textureAlignment = TEXTURE_ALIGNMENT,
        .texturePitchAlignment = TEXTURE_PITCH_ALIGNMENT,
        .clusterLaunch = target_has(target, "clusters"),
        .cooperativeLaunch = true,
        .concurrentKernels = true,
        .asyncEngineCount = 1,
        .unifiedAddressing = true,
        .managedMemory = true,
        .concurrentManagedAccess = true,
        .canMapHostMemory = true,
        .memoryPoolsSupported = true,
    };
    memcpy(properties.maxThreadsDim, target->block_limit, sizeof properties.maxThreadsDim);
    memcpy(properties.maxGridSize, target->grid_limit, sizeof properties.maxGridSize);
    snprintf(properties.name, sizeof properties.name, "%s", target->typical_card);
    host_write(launcher, arguments->at[0], &properties, sizeof properties);
    return check_device(launcher, arguments->at[1]);
}

static uint64_t serve_memory_info(Launcher *launcher, const Arguments *arguments) {
    uint64_t total = (uint64_t)launcher->program.target->memory_bytes, held = launcher->blocks.owned_bytes;
    give_word(launcher, arguments->at[0], held < total ? total - held : 0);
    return give_word(launcher, arguments->at[1], total);
}

static uint64_t serve_limit(Launcher *launcher, const Arguments *arguments) {
    static const uint64_t defaults[] = {
        [cudaLimitStackSize] = 1024,
        [cudaLimitPrintfFifoSize] = 1 << 20,
        [cudaLimitMallocHeapSize] = 8 << 20,
    };
    uint64_t limit = arguments->at[1];
    return give_word(launcher, arguments->at[0], limit < COUNT_OF(defaults) ? defaults[limit] : 0);
}

/* Priorities change nothing here, and a range of one value says so. */
static uint64_t serve_priority_range(Launcher *launcher, const Arguments *arguments) {
    for (size_t i = 0; i < 2; i++)
        if (arguments->at[i])
            give_int(launcher, arguments->at[i], 0);
    return cudaSuccess;
}

const Service device_services[] = {
    {"cudaGetLastError", serve_last_error},
    {"cudaPeekAtLastError", serve_peek_error},
    {"cudaGetErrorString", serve_error_string},
    {"cudaGetErrorName", serve_error_name},
    {"cudaGetDevice", serve_zero},
    {"cudaGetDeviceCount", serve_device_count},
    {"cudaSetDevice", serve_set_device},
    {"cudaDeviceReset", serve_reset},
    {"cudaDeviceGetAttribute", serve_attribute},
    {"cudaGetDeviceProperties", serve_properties},
    {"cudaMemGetInfo", serve_memory_info},
    {"cudaDeviceGetLimit", serve_limit},
    {"cudaDeviceGetCacheConfig", serve_zero},
    {"cudaDeviceGetSharedMemConfig", serve_zero},
    {"cudaDeviceGetStreamPriorityRange", serve_priority_range},
    {"cudaRuntimeGetVersion", serve_version},
    {"cudaDriverGetVersion", serve_version},
    {"cudaSetDeviceFlags", serve_success},
    {"cudaDeviceSetLimit", serve_success},
    {"cudaDeviceSetCacheConfig", serve_success},
    {"cudaDeviceSetSharedMemConfig", serve_success},
    {"cudaFuncSetCacheConfig", serve_success},
    {"cudaFuncSetSharedMemConfig", serve_success},
    {"cudaCtxResetPersistingL2Cache", serve_success},
    {"cudaStreamSetAttribute", serve_success},
    {"cudaMemPrefetchAsync", serve_success},
    {"cudaMemAdvise", serve_success},
    {"cudaMemPoolSetAttribute", serve_success},
    {"cudaGraphUpload", serve_success},
    {"cudaProfilerStart", serve_success},
    {"cudaProfilerStop", serve_success},
    {0},
};
