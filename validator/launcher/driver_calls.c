/* The calls of the Driver API that need no module. Their errors have the runtime's numbers. */
#include <string.h>

#include "validator/launcher/runtime.h"

/* Each takes the arguments of a runtime call, in the same order. */
static const struct {
    const char *name, *twin;
} twins[] = {
    {"cuCtxGetDevice", "cudaGetDevice"},
    {"cuCtxSynchronize", "cudaDeviceSynchronize"},
    {"cuDeviceGet", "cudaGetDevice"},
    {"cuDeviceGetAttribute", "cudaDeviceGetAttribute"},
    {"cuDeviceGetCount", "cudaGetDeviceCount"},
    {"cuDriverGetVersion", "cudaDriverGetVersion"},
    {"cuEventCreate", "cudaEventCreateWithFlags"},
    {"cuEventDestroy_v2", "cudaEventDestroy"},
    {"cuEventElapsedTime_v2", "cudaEventElapsedTime"},
    {"cuEventRecord", "cudaEventRecord"},
    {"cuEventSynchronize", "cudaEventSynchronize"},
    {"cuMemAllocAsync", "cudaMallocAsync"},
    {"cuMemAllocHost_v2", "cudaMallocHost"},
    {"cuMemAllocPitch_v2", "cudaMallocPitch"},
    {"cuMemAlloc_v2", "cudaMalloc"},
    {"cuMemFreeAsync", "cudaFreeAsync"},
    {"cuMemFreeHost", "cudaFreeHost"},
    {"cuMemFree_v2", "cudaFree"},
    {"cuMemGetInfo_v2", "cudaMemGetInfo"},
    {"cuMemHostAlloc", "cudaHostAlloc"},
    {"cuMemsetD8Async", "cudaMemsetAsync"},
    {"cuMemsetD8_v2", "cudaMemset"},
    {"cuStreamCreate", "cudaStreamCreateWithFlags"},
    {"cuStreamDestroy_v2", "cudaStreamDestroy"},
    {"cuStreamSynchronize", "cudaStreamSynchronize"},
    {"cuStreamWaitEvent", "cudaStreamWaitEvent"},
};

const char *runtime_twin_of(const char *name) {
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (strcmp(twins[i].name, name) == 0)
            return twins[i].twin;
    return name;
}

static uint64_t serve_copy(Launcher *launcher, const Arguments *arguments) {
    const uint64_t *at = arguments->at;
    return submit_copy(launcher, one_row(at[0], at[1], at[2]), cudaMemcpyDefault, at[3]);
}

static uint64_t fill_with(Launcher *launcher, const uint64_t *at, uint32_t value_bytes) {
    Transfer fill = one_row(at[0], 0, at[2] * value_bytes);
    fill.value = (uint32_t)at[1];
    fill.value_bytes = value_bytes;
    return submit_fill(launcher, fill, at[3]);
}

static uint64_t serve_fill_16(Launcher *launcher, const Arguments *arguments) {
    return fill_with(launcher, arguments->at, sizeof(uint16_t));
}

static uint64_t serve_fill_32(Launcher *launcher, const Arguments *arguments) {
    return fill_with(launcher, arguments->at, sizeof(uint32_t));
}

/* There is one context, and it is always current. */
static uint64_t serve_context(Launcher *launcher, const Arguments *arguments) {
    return give_word(launcher, arguments->at[0], 1);
}

static uint64_t serve_error_text(Launcher *launcher, const Arguments *arguments) {
    return give_word(launcher, arguments->at[1], error_text(launcher, (cudaError_t)arguments->at[0], false));
}

const Service driver_services[] = {
    {"cuInit", serve_success},
    {"cuCtxSetCurrent", serve_success},
    {"cuDevicePrimaryCtxRelease_v2", serve_success},
    {"cuCtxGetCurrent", serve_context},
    {"cuDevicePrimaryCtxRetain", serve_context},
    {"cuGetErrorName", serve_error_text},
    {"cuGetErrorString", serve_error_text},
    {"cuMemcpy", serve_copy},
    {"cuMemcpyAsync", serve_copy},
    {"cuMemcpyDtoD_v2", serve_copy},
    {"cuMemcpyDtoDAsync_v2", serve_copy},
    {"cuMemcpyDtoH_v2", serve_copy},
    {"cuMemcpyDtoHAsync_v2", serve_copy},
    {"cuMemcpyHtoD_v2", serve_copy},
    {"cuMemcpyHtoDAsync_v2", serve_copy},
    {"cuMemsetD16_v2", serve_fill_16},
    {"cuMemsetD16Async", serve_fill_16},
    {"cuMemsetD32_v2", serve_fill_32},
    {"cuMemsetD32Async", serve_fill_32},
    {0},
};
